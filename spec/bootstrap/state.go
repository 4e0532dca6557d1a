package bootstrap

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
)

// State is one node, with the masters and the peers that it gets the schema from.
type State struct {
	Masters Masters
	Node    Node // what the process holds in memory
	Store   Store
	Peers   Peers // as the node sees them
	// Owed is the latest version when the node began to join. Only rules read it.
	Owed Version
	// Silent are the sources that will never answer again.
	Silent model.Set[Source]
	Net    Net
	Left   Budgets
}

// Masters keep the schema.
type Masters struct {
	Latest   Version     // the latest that is committed
	Asked    Incarnation // the latest of the node that has asked for a target
	Replicas [maxReplicas]Replica
}

// Replica is a master. Several may believe that they lead.
type Replica struct {
	Applied Version
	Read    Read
}

// Read is a round that answers all who asked before it began.
type Read struct {
	Open  bool
	Floor Version     // the latest when it began
	For   Incarnation // the latest that had asked by then
}

// Node is one life of the node's process.
type Node struct {
	Phase       Phase
	Saving      bool    // a schema is on its way to the store
	Skipped     bool    // a pull was not sent, for want of a live peer
	Incoming    Version // of the schema that is being saved
	Wanted      Version // a joiner's target, or the highest that a member knows it lacks
	Incarnation Incarnation
	Pulls       Count // that it waits for
	Transfers   Count // pulls of other nodes that it is serving
	Caps        Caps
}

// Store survives a restart.
type Store struct {
	Member  bool // it has a schema
	Version Version
}

// Peers are the other nodes.
type Peers struct {
	Alive    Count
	Down     Count // known, but not marked alive
	Departed bool  // some peer has left the cluster
}

// Net holds the messages in flight.
type Net struct {
	Asks    model.Network[Ask, [1]Ask]
	Targets model.Network[Target, [7]Target]
	Pulls   model.Network[Pull, [2]Pull]
	Schemas model.Network[Schema, [1]Schema]
	Faults  model.Faults
}

// Ask asks the masters for a target.
type Ask struct {
	Incarnation Incarnation `model:"watermark"`
}

// Target is the version that a joiner must hold before it serves.
type Target struct {
	Incarnation Incarnation `model:"watermark"`
	Version     Version
}

// Pull asks for the schema.
type Pull struct{ Source Source }

// Schema answers a pull. A source may lag, so it may be of any version up to the latest.
type Schema struct {
	Version Version `model:"watermark"`
}

// Budgets bound what may still happen.
type Budgets struct{ Peers, Faults model.Budget }

// Phase is how far a node has come.
type Phase uint8

// The phases.
const (
	Stopped Phase = iota // it has not started, or has given up
	Asking               // it is a joiner without a target
	Pulling              // it is a joiner with a target
	Serving              // it is a member
)

func (p Phase) String() string { return [...]string{"stopped", "asking", "pulling", "serving"}[p] }

// Source is where a pull goes.
type Source uint8

// The sources.
const (
	FromPeer    Source = iota // another node
	FromMasters               // the masters' leader
)

func (s Source) String() string { return [...]string{"peer", "masters"}[s] }

// Reason is why a joiner gives up.
type Reason uint8

// The reasons.
const (
	NoTarget Reason = iota // the masters did not answer
	NoSchema               // no source sent the target version
)

func (r Reason) String() string { return [...]string{"no target", "no schema"}[r] }

// ReplicaID identifies a master.
type ReplicaID uint16

const maxReplicas = 7

// Slots is the number of masters that may lead in a recorded run.
func (ReplicaID) Slots() int { return maxReplicas }

func (r ReplicaID) String() string { return fmt.Sprintf("m%d", uint16(r)) }

// Version counts the changes to the schema.
type Version uint32

// Incarnation rises with each start of the node.
type Incarnation uint32

// Count is a number of peers or pulls.
type Count uint32

// Caps are the most pulls that a node makes, and serves, at one time.
type Caps struct{ Pulls, Transfers Count }

// Boot is what a node finds in its store and its configuration.
type Boot struct {
	Incarnation Incarnation
	Member      bool
	Version     Version
	Caps
}

// Position is a version at a master.
type Position struct {
	Replica ReplicaID
	Version Version
}

func (s *State) joining() bool { return s.Node.Phase == Asking || s.Node.Phase == Pulling }

func (s *State) serving() bool { return s.Node.Phase == Serving }

func (s *State) holds(version Version) bool { return s.Store.Member && s.Store.Version >= version }

// lacking means that the node knows which version it wants, and does not hold it.
func (s *State) lacking() bool { return s.Node.Phase >= Pulling && !s.holds(s.Node.Wanted) }

func (s *State) needCommitted(t *model.Step, version Version) bool {
	return t.Need("the version is committed", version <= s.Masters.Latest)
}

func (s *State) needAnswering(t *model.Step, from Source) bool {
	return t.Need("the source has not fallen silent", !s.Silent.Has(from))
}
