package takeover

import "github.com/handoff-protocols/handoff/model"

// Net holds the messages in flight.
type Net struct {
	Assigns   model.Network[Assign, [1]Assign]
	Orders    model.Network[Order, [3]Order]
	Cancels   model.Network[Cancel, [3]Cancel]
	Discards  model.Network[Discard, [8]Discard]
	Claims    model.Network[Claim, [4]Claim]
	Snapshots model.Network[Snapshot, [3]Snapshot]
	Mutations model.Network[Mutation, [3]Mutation]
	Progress  model.Network[Progress, [6]Progress]
	Pends     model.Network[Pend, [3]Pend]
	Activates model.Network[Activate, [3]Activate]
	Refusals  model.Network[Refusal, [3]Refusal]
	Faults    model.Faults
}

// Assign gives a new shard to its first owner.
type Assign struct{ To GroupID }

// Order tells the source to start a move.
type Order struct {
	Epoch               Epoch
	Source, Destination GroupID
	Backlog             Backlog
}

// Cancel tells both groups that a move is aborted.
type Cancel struct {
	Epoch               Epoch
	Source, Destination GroupID
}

// Discard tells a group that it was not the owner when a move ended.
type Discard struct {
	Epoch Epoch
	To    GroupID
}

// Claim tells the masters who serves the shard now that a move is over.
type Claim struct {
	Epoch Epoch
	From  GroupID
}

// Snapshot holds the shard as it was when the move started.
type Snapshot struct {
	Epoch    Epoch
	From, To GroupID
	Base     Sequence
}

// Mutation is one write that came after the snapshot.
type Mutation struct {
	Epoch    Epoch
	To       GroupID
	Sequence Sequence `model:"watermark"`
}

// Progress tells the source what the destination has committed.
type Progress struct {
	Epoch Epoch
	To    GroupID
	Held  Sequence `model:"watermark"`
	Phase Phase
}

// Pend tells the destination to expect clients soon.
type Pend struct {
	Epoch Epoch
	To    GroupID
}

// Activate hands the shard to the destination.
type Activate struct {
	Epoch Epoch
	To    GroupID
	Final Sequence
}

// Refusal tells the source that the destination will never activate under an epoch.
type Refusal struct {
	Epoch Epoch
	To    GroupID
}
