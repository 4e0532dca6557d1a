package sim

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"time"
)

// link carries frames one way. Without faults they keep their order, and those that leave together
// arrive together.
type link struct {
	from, to          *process
	random            *rand.Rand
	departed, arrives time.Duration // the latest frame
	redialAt          time.Duration
}

// redialEvery is the time between attempts to reach a process that refuses them.
const redialEvery = 100 * time.Millisecond

// Learn implements member.Network. A name is all the address that a process needs.
func (p *process) Learn(name, _ string) {
	if p.links[name] == nil {
		p.links[name] = &link{from: p, to: p.world.process(name), random: p.world.random(p.name, p.life, name)}
	}
}

// Send implements member.Network.
func (p *process) Send(to string, frame []byte) bool {
	p.burn()
	l := p.links[to]
	if l == nil {
		return false
	}
	if l.departed != p.busyUntil {
		l.departed, l.arrives = p.busyUntil, max(l.arrives, p.busyUntil+p.world.latency(l.random))
	}
	l.carry(input{at: l.arrives, from: p, frame: bytes.Clone(frame)})
	return true
}

func (w *world) latency(random *rand.Rand) time.Duration {
	return w.Latency.Duration()/4 + upTo(random, w.Latency.Duration()*3/4)
}

func (l *link) carry(in input) {
	w := l.from.world
	if w.cut(l.from, l.to) {
		return
	}
	for _, f := range w.faults {
		switch {
		case !f.covers(l.from, l.to):
		case l.random.IntN(100) >= f.Amount:
		case f.Do == Loss:
			return
		case f.Do == Delay:
			in.at += f.lateness(l.random)
		case f.Do == Duplication:
			l.to.receive(input{at: in.at + f.lateness(l.random), from: in.from, frame: in.frame})
		}
	}
	if l.to.program != nil || !l.to.refusing {
		l.to.receive(in)
	} else if in.at >= l.redialAt {
		l.redialAt = in.at + redialEvery
		l.from.hearOfLoss(l.to, true)
	}
}

// covers reports whether a fault of the network touches the messages from one process to another.
func (f *fault) covers(from, to *process) bool {
	out, in := slices.Contains(f.targets, from), slices.Contains(f.targets, to)
	switch reaches := f.Far == "" || out && to.in(f.Far) || in && from.in(f.Far); {
	case !reaches:
		return false
	case f.Do == Partition:
		return out != in
	case f.Do == Stall:
		return out != in && from.self.Group == to.self.Group
	case f.Do == Deafness:
		return in && !out
	case f.Do == Muteness:
		return out && !in
	default:
		return (out || in) && f.byChance()
	}
}

// cut reports whether no message gets from one process to another.
func (w *world) cut(from, to *process) bool {
	return slices.ContainsFunc(w.faults, func(f *fault) bool { return !f.byChance() && f.covers(from, to) })
}

func (f *fault) byChance() bool { return f.Do == Loss || f.Do == Delay || f.Do == Duplication }

// lateness is mostly a small part of the longest.
func (f *fault) lateness(random *rand.Rand) time.Duration {
	return upTo(random, min(f.For.Duration(), 10*time.Second)>>random.IntN(8))
}

// hearOfLoss tells a process that its connection to a peer has ended, if the news gets through. A
// refusal is never news of an earlier life.
func (p *process) hearOfLoss(peer *process, refused bool) {
	w := p.world
	if p.program == nil || w.cut(peer, p) {
		return
	}
	p.post(w.latency(p.random), func() { p.program.lost(peer, refused && peer.program == nil) })
}

// hangUp ends a process's connections, and tells the peers that it chooses.
func (p *process) hangUp(tell func(peer *process) bool) {
	for _, peer := range p.world.processes {
		if peer != p && peer.links[p.name] != nil && tell(peer) {
			peer.hearOfLoss(p, false)
		}
	}
}

// reset ends each connection at one end or both.
func (p *process) reset() {
	p.hangUp(func(peer *process) bool {
		ends := p.random.IntN(3)
		if ends != 0 {
			p.hearOfLoss(peer, false)
		}
		return ends != 1
	})
}
