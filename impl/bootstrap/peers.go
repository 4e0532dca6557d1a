package bootstrap

import "hash/crc32"

// Presence is what the cluster's membership says of a peer.
type Presence uint8

// The presences.
const (
	Departed Presence = iota // it has left, or was never heard of
	Down                     // it is a member, but is not marked alive
	Alive
)

func (p Presence) String() string { return [...]string{"departed", "down", "alive"}[p] }

// SetPeer tells the node of a peer. The driver need not name every node of a large cluster.
func (n *Node) SetPeer(id NodeID, now Presence, fx *Effects) {
	was := n.peers.presence(id)
	if now == was || id == n.id || id == MastersID || n.phase == exited {
		return
	}
	n.peers.set(id, now)
	n.recordPeer(was, now, fx)
	switch {
	case now == Alive && n.mayPull():
		n.pull(id, fx)
		n.backoff.Reset()
		fx.SetTimer(Timer{Kind: RetryTimer}, n.backoff.Next(n.config.Retry))
	case now != Alive && n.endPull(id, "EndPull", fx):
		n.pullNext(fx)
	}
}

// recordPeer records a change of presence by way of Down, as the spec has it.
func (n *Node) recordPeer(was, now Presence, fx *Effects) {
	if was != Down {
		fx.record(n.id, [...]string{Departed: "MeetPeer", Alive: "MarkDown"}[was])
	}
	if now != Down {
		fx.record(n.id, [...]string{Departed: "ForgetPeer", Alive: "MarkAlive"}[now])
	}
}

// peers are the other members, with the live ones in a ring.
type peers struct {
	places map[NodeID]int // in alive, or notAlive
	alive  []NodeID
	turn   int
	offset uint32 // differs between nodes, so that they do not all start with the same peer
}

const notAlive = -1

func newPeers(self NodeID) peers {
	return peers{places: map[NodeID]int{}, offset: crc32.ChecksumIEEE([]byte(self))}
}

func (p *peers) presence(id NodeID) Presence {
	switch place, known := p.places[id]; {
	case !known:
		return Departed
	case place == notAlive:
		return Down
	default:
		return Alive
	}
}

func (p *peers) set(id NodeID, now Presence) {
	if p.presence(id) == Alive {
		place, last := p.places[id], p.alive[len(p.alive)-1]
		p.alive[place], p.places[last] = last, place
		p.alive = p.alive[:len(p.alive)-1]
	}
	switch now {
	case Alive:
		p.places[id], p.alive = len(p.alive), append(p.alive, id)
	case Down:
		p.places[id] = notAlive
	default:
		delete(p.places, id)
	}
}

// next returns the live peer whose turn it is. There must be one.
func (p *peers) next() NodeID {
	size := len(p.alive)
	p.turn = (p.turn + 1) % size
	return p.alive[(p.turn+int(p.offset%uint32(size)))%size]
}
