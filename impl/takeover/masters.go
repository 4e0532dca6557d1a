package takeover

import (
	"errors"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/impl/core"
)

// Masters is the core of one replica of the masters. It keeps the shard map.
type Masters struct {
	config  Config
	leading bool
	shards  map[ShardID]*mapEntry
}

type mapEntry struct {
	Placement
	backoff core.Backoff
}

// Placement is the shard map's entry for one shard.
type Placement struct {
	Owner    core.GroupID // as of the move numbered Settled; none until the shard is adopted
	Settled  uint64       // the epoch of the latest move that has ended
	Move     Move         // the latest move
	Aborting bool
}

// Moving reports whether the latest move is still under way.
func (p Placement) Moving() bool { return p.Move.Epoch > p.Settled }

// MasterEffects are what [Masters] ask of their driver. Each shard has one timer.
type MasterEffects struct {
	core.Effects[Command, Message, ShardID]
	// Store are placements to keep, each in place of the one with the same Move.Shard.
	Store []Placement
}

// Reset empties the effects and keeps their memory.
func (fx *MasterEffects) Reset() {
	fx.Effects.Reset()
	fx.Store = fx.Store[:0]
}

// Command is an entry in the masters' log. The driver proposes an operator's commands itself.
type Command struct {
	Op      Op
	Shard   ShardID
	Group   core.GroupID // the first owner, the destination, or the owner to settle on
	Backlog uint16       // for BeginMove
	Epoch   uint64       // for AbortMove and SettleMove: which move is meant
}

// Op says what a command does.
type Op uint8

// The operations. Only the core proposes SettleMove.
const (
	CreateShard Op = iota + 1
	BeginMove
	AbortMove
	SettleMove
)

// The reasons for which a command has no effect.
var (
	ErrBadCommand   = errors.New("the command lacks its operation, its shard or a replica group")
	ErrShardExists  = errors.New("the shard exists")
	ErrNoShard      = errors.New("there is no such shard")
	ErrMoving       = errors.New("the shard is already moving")
	ErrAlreadyOwner = errors.New("that group already owns the shard")
	ErrNotMoving    = errors.New("that move is not under way")
)

// NewMasters returns a replica that does not lead, with the placements from its store.
func NewMasters(config Config, stored []Placement) *Masters {
	m := &Masters{config: config, shards: make(map[ShardID]*mapEntry, len(stored))}
	for _, placement := range stored {
		m.shards[placement.Move.Shard] = &mapEntry{Placement: placement}
	}
	return m
}

// Placement returns the committed entry for a shard.
func (m *Masters) Placement(id ShardID) (Placement, bool) {
	if e := m.shards[id]; e != nil {
		return e.Placement, true
	}
	return Placement{}, false
}

// Lead says that the replica has become the leader. It takes up every open move.
func (m *Masters) Lead(fx *MasterEffects) {
	m.leading = true
	for _, id := range slices.Sorted(maps.Keys(m.shards)) {
		m.shards[id].backoff.Reset()
		m.Timeout(id, fx)
	}
}

// Follow says that the replica no longer leads.
func (m *Masters) Follow() { m.leading = false }

// Receive handles a message from a group.
func (m *Masters) Receive(message Message, fx *MasterEffects) {
	e := m.shards[message.Move.Shard]
	if !m.leading || e == nil {
		return
	}
	switch move := message.Move; {
	case message.Kind == Claim && e.Moving() && move.Epoch == e.Move.Epoch:
		fx.RecordLocal(specName, string(move.Shard), "ProposeOwner", epoch(move), from(message.From))
		fx.Propose = append(fx.Propose, Command{Op: SettleMove, Shard: move.Shard, Group: message.From, Epoch: move.Epoch})
	case message.Kind == Query && move.Epoch <= e.Settled && message.From != e.Owner:
		e.discard(message.From, fx)
	}
}

// Timeout says that a shard's timer has fired. The destination is asked too, since it may have
// activated and its claim been lost.
func (m *Masters) Timeout(id ShardID, fx *MasterEffects) {
	if e := m.shards[id]; m.leading && e != nil && e.Moving() {
		m.direct(e, fx)
		if e.Move.Source != "" && !e.Aborting {
			e.send(Order, e.Move.Destination, fx)
		}
	}
}

// Apply handles a committed command. An error says why it had no effect, alike on every replica.
func (m *Masters) Apply(c Command, fx *MasterEffects) error {
	if err := m.check(c); err != nil {
		return err
	}
	e, instance := m.shards[c.Shard], string(c.Shard)
	switch c.Op {
	case CreateShard:
		e = &mapEntry{Placement: Placement{Move: Move{Shard: c.Shard, Epoch: 1, Destination: c.Group}}}
		m.shards[c.Shard] = e
		fx.RecordCommitted(specName, instance, "Create", group(c.Group))
	case BeginMove:
		e.Move = Move{c.Shard, e.Settled + 1, e.Owner, c.Group, c.Backlog}
		fx.RecordCommitted(specName, instance, "BeginMove", destination(e.Move), backlog(e.Move))
	case AbortMove:
		e.Aborting = true
		fx.RecordCommitted(specName, instance, "Abort")
	case SettleMove:
		e.Owner, e.Settled, e.Aborting = c.Group, e.Move.Epoch, false
		fx.RecordCommitted(specName, instance, "Settle")
	}
	fx.Store = append(fx.Store, e.Placement)
	if m.leading {
		m.announce(e, fx)
	}
	return nil
}

func (m *Masters) check(c Command) error {
	p, exists := m.Placement(c.Shard)
	switch {
	case c.Op < CreateShard || c.Op > SettleMove || c.Shard == "" || c.Op != AbortMove && (c.Group == "" || c.Group == core.Masters):
		return ErrBadCommand
	case c.Op == CreateShard && exists:
		return ErrShardExists
	case c.Op != CreateShard && !exists:
		return ErrNoShard
	case c.Op == BeginMove && p.Moving():
		return ErrMoving
	case c.Op == BeginMove && c.Group == p.Owner:
		return ErrAlreadyOwner
	case c.Op >= AbortMove && (!p.Moving() || c.Epoch != p.Move.Epoch), c.Op == AbortMove && p.Move.Source == "":
		return ErrNotMoving
	default:
		return nil
	}
}

// announce tells the groups of a change to the map.
func (m *Masters) announce(e *mapEntry, fx *MasterEffects) {
	e.backoff.Reset()
	if e.Moving() {
		m.direct(e, fx)
		return
	}
	fx.StopTimer(e.Move.Shard)
	if source := e.Move.Source; source != "" && source != e.Owner {
		e.discard(source, fx)
	}
}

// direct tells the groups of an open move what to do, and sets the timer to tell them again.
func (m *Masters) direct(e *mapEntry, fx *MasterEffects) {
	switch instance := string(e.Move.Shard); {
	case e.Move.Source == "":
		fx.RecordLocal(specName, instance, "SendAssign")
		e.send(Assign, e.Move.Destination, fx)
	case e.Aborting:
		fx.RecordLocal(specName, instance, "SendCancel")
		e.send(Cancel, e.Move.Source, fx)
		e.send(Cancel, e.Move.Destination, fx)
	default:
		fx.RecordLocal(specName, instance, "SendOrder")
		e.send(Order, e.Move.Source, fx)
	}
	fx.SetTimer(e.Move.Shard, e.backoff.Next(m.config.Resend))
}

func (e *mapEntry) send(kind Kind, receiver core.GroupID, fx *MasterEffects) {
	fx.Send = append(fx.Send, Message{Kind: kind, From: core.Masters, To: receiver, Move: e.Move})
}

func (e *mapEntry) discard(receiver core.GroupID, fx *MasterEffects) {
	fx.RecordLocal(specName, string(e.Move.Shard), "SendDiscard", group(receiver))
	ended := Move{Shard: e.Move.Shard, Epoch: e.Settled}
	fx.Send = append(fx.Send, Message{Kind: Discard, From: core.Masters, To: receiver, Move: ended})
}
