package sim

import (
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
)

// process is a member or a client, through all its lives.
type process struct {
	world  *world
	name   string
	peer   member.Peer
	random *rand.Rand
	links  map[string]*link // to those whose address it knows

	program   program // nil while it is down
	life      int
	clock     clock
	inbox     []input       // in the order of arrival
	batch     []input       // those of the present turn
	due       time.Duration // by its own clock
	busyUntil time.Duration
	next      time.Duration // its next turn

	// These are a member's.
	self    folder.Member
	disk    *storage.Memory
	base    *member.Base
	founded bool

	pauses, outages int  // faults that keep it from running
	fuse            int  // the sends and writes until it dies, or BeforeSync or AfterSync, or zero
	refusing        bool // while it is down, peers can tell
	gone            bool // it is destroyed, or has stopped because it was removed
	victim          bool // its faults outlast the healing
}

// program is what runs in a process.
type program interface {
	// turn handles some inputs, and returns when the next turn is due.
	turn(now time.Duration, inputs []input) (due time.Duration)
	// lost says that the connection to a peer has ended. If it was refused, the peer is dead.
	lost(peer *process, refused bool)
}

// input is a frame, or else something to do in a turn.
type input struct {
	at    time.Duration
	from  *process
	frame []byte
	do    func()
}

// turnTime is how long a turn takes without a sync.
const turnTime = 20 * time.Microsecond

// process returns the process of a name, which is down until it is started.
func (w *world) process(name string) *process {
	if w.named[name] == nil {
		w.named[name] = &process{world: w, name: name, random: w.random(name), links: map[string]*link{}, next: timers.Never}
		w.processes = append(w.processes, w.named[name])
	}
	return w.named[name]
}

// post has something done in a turn of the process's present life.
func (p *process) post(after time.Duration, do func()) {
	p.receive(input{at: p.world.now + after, do: do})
}

func (p *process) receive(in input) {
	at := len(p.inbox)
	for at > 0 && p.inbox[at-1].at > in.at {
		at--
	}
	if p.inbox = slices.Insert(p.inbox, at, in); at == 0 {
		p.reschedule()
	}
}

func (p *process) reschedule() {
	if p.next = timers.Never; p.program == nil || p.pauses > 0 {
		return
	}
	if p.next = p.clock.when(p.due); len(p.inbox) > 0 {
		p.next = min(p.next, p.inbox[0].at)
	}
	p.next = max(p.next, p.busyUntil)
}

// boot begins a life, with a new clock. What arrived while the process was down is lost.
func (p *process) boot(start func()) {
	now := p.world.now
	p.life, p.fuse, p.due, p.clock = p.life+1, 0, 0, clock{since: now, drift: p.clock.drift}
	p.inbox = slices.DeleteFunc(p.inbox, func(in input) bool { return in.at <= now || in.do != nil })
	clear(p.links)
	defer p.leave()
	p.enter()
	start()
}

func (p *process) turn() {
	now, arrived := p.world.now, 0
	for arrived < len(p.inbox) && p.inbox[arrived].at <= now {
		arrived++
	}
	p.batch, p.inbox = append(p.batch[:0], p.inbox[:arrived]...), slices.Delete(p.inbox, 0, arrived)
	defer p.leave()
	p.enter()
	p.due = p.program.turn(p.clock.read(now), p.batch)
}

func (p *process) enter() { p.world.running, p.busyUntil = p, p.world.now+turnTime }

// leave, deferred, ends a turn however it went.
func (p *process) leave() {
	switch cause := recover().(type) {
	case nil:
	case death:
		p.die()
	default:
		p.world.breaks(keepsRunning, "%s panicked: %v\n%s", p.name, cause, debug.Stack())
	}
	p.reschedule()
}

// death is the panic that ends a life in the middle of a turn.
type death struct{}

// light dooms the process, as the Amount of a step says.
func (p *process) light(amount int) {
	if p.fuse = amount; amount >= 0 {
		p.fuse++
	}
}

// burn comes before or after anything that a process does to the world.
func (p *process) burn() {
	if p.fuse == 1 {
		panic(death{})
	} else if p.fuse > 1 {
		p.fuse--
	}
}

// burnAt is burn for either side of a sync.
func (p *process) burnAt(side int) {
	if p.fuse == side {
		panic(death{})
	}
	p.burn()
}

// clock is a monotonic clock that may drift.
type clock struct {
	since, base time.Duration // the true time at which it showed base
	drift       time.Duration // in 1,000
}

func (c *clock) read(now time.Duration) time.Duration {
	return c.base + (now-c.since)*(1000+c.drift)/1000
}

// when returns the first true time at which the clock has reached a reading.
func (c *clock) when(reading time.Duration) time.Duration {
	if reading == timers.Never {
		return reading
	}
	return c.since + ((reading-c.base)*1000+999+c.drift)/(1000+c.drift)
}

func (p *process) setDrift(drift int) {
	p.clock = clock{p.world.now, p.clock.read(p.world.now), time.Duration(drift)}
	p.reschedule()
}
