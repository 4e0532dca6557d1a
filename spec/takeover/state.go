package takeover

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
)

// State is one shard, as every party sees it.
type State struct {
	Map    ShardMap         // what the masters hold
	Groups [maxGroups]Group // what each replica group holds
	// Written is the number of writes that clients have had acknowledged. Only rules read it.
	Written Sequence
	Net     Net
	Left    Budgets
}

// ShardMap is the masters' entry for the shard.
type ShardMap struct {
	Epoch       Epoch   // of the latest move; creating the shard is move 1
	Settled     Epoch   // of the latest move that has ended
	Owner       GroupID // as of Settled
	Destination GroupID // of the move under way
	Backlog     Backlog // of the move under way
	Claimant    GroupID // the owner that the leader has proposed
	Claimed     bool    // the leader has proposed an owner
	Aborting    bool
}

// Group is a replica group's part in the shard.
type Group struct {
	Phase Phase
	// Refused says that the group has promised never to activate under Epoch.
	Refused  bool
	Epoch    Epoch     // the highest that the group has joined; it outlives the copy
	Peer     GroupID   // the other group of that move
	Backlog  Backlog   // of that move
	Held     Sequence  // the writes that the copy holds; at the fence, the final number
	Base     Sequence  // the writes that the snapshot holds
	Proposed Proposals // in the log, and not yet committed
	Stream   Stream    // in the memory of the source's leader
}

// Proposals may be lost when the leader changes.
type Proposals struct {
	Writes     Sequence // how many
	FenceUpTo  Sequence // the fence is void if more writes than this come before it
	Final      Sequence // the number in the activation
	Fence      bool
	Activation bool
}

// Stream is how far each stage of the source's pipeline has come.
type Stream struct {
	Taken  Sequence // handed to the reader
	Queued Sequence // read from the store and queued to send
	Acked  Sequence // known to be committed at the destination
	Heard  Phase    // the furthest that the destination is known to have come
}

// Budgets bound what clients, operators and faults may still do.
type Budgets struct{ Moves, Aborts, Writes, Crashes model.Budget }

// Phase is a group's committed relation to the shard.
type Phase uint8

// The phases.
const (
	Absent    Phase = iota // it has no copy
	Copying                // it is a destination, with part of the snapshot
	Following              // it is a destination, with the snapshot and some mutations
	Pending                // it is a destination, and parks requests
	Serving                // it is the owner
	Sending                // it is the source, and still serves
	Fenced                 // it is the source, and has stopped serving
)

func (p Phase) String() string {
	return [...]string{"absent", "copying", "following", "pending", "serving", "sending", "fenced"}[p]
}

// GroupID identifies a replica group.
type GroupID uint16

const maxGroups = 4

// Slots is the number of groups that one shard may meet in a recorded run.
func (GroupID) Slots() int { return maxGroups }

func (g GroupID) String() string { return fmt.Sprintf("g%d", uint16(g)) }

// Epoch numbers the moves of a shard.
type Epoch uint16

// Sequence counts the writes to a shard, through all its moves.
type Sequence uint32

// Backlog is the most mutations that the destination may lack at the fence.
type Backlog uint16

// Plan is a move that an operator asks for.
type Plan struct {
	Destination GroupID
	Backlog     Backlog
}

// Position is a point in a group's copy.
type Position struct {
	Group    GroupID
	Sequence Sequence
}

func (m *ShardMap) moving() bool { return m.Epoch > m.Settled }

func (g *Group) serves() bool { return g.Phase == Serving || g.Phase == Sending }

func (g *Group) isSource() bool { return g.Phase == Sending || g.Phase == Fenced }

func (g *Group) hasSnapshot() bool { return g.Phase == Following || g.Phase == Pending }

// become starts a phase afresh. Only the writes in the log carry over, to be applied or rejected.
func (g *Group) become(phase Phase, epoch Epoch, held Sequence) {
	*g = Group{Phase: phase, Epoch: epoch, Held: held, Proposed: Proposals{Writes: g.Proposed.Writes}}
}

func (g *Group) inMove(t *model.Step, epoch Epoch) bool {
	return t.Need("the message is of the group's move", epoch == g.Epoch)
}
