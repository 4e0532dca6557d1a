// Package paxos specifies single-decree Paxos with three acceptors and two values, as a
// calibration model: other checkers agree on its number of states.
//
// Messages stay for ever once sent, which covers any delay and any duplication.
package paxos

import (
	"embed"
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

//go:embed paxos.go
var source embed.FS

// Definition is the spec with its default bounds.
var Definition = model.Definition[State, Bounds]{Bounds: Bounds{Ballots: 3}, Spec: Spec, Source: source}

// Bounds limit an exploration.
type Bounds struct {
	Ballots int `range:"1..5" help:"ballots"`
}

const (
	acceptors  = 3
	quorum     = 2
	maxBallots = 5
)

// Acceptor identifies an acceptor.
type Acceptor uint8

func (a Acceptor) String() string { return fmt.Sprintf("a%d", uint8(a)) }

// Ballot is a ballot's number, from 1. Zero is none.
type Ballot uint8

// Value is what may be chosen.
type Value uint8

// The values.
const (
	None Value = iota
	X
	Y
)

func (v Value) String() string { return [...]string{"none", "x", "y"}[v] }

// Vote is an acceptor's vote. The zero value is none.
type Vote struct {
	Ballot Ballot
	Value  Value
}

// Memory is what an acceptor keeps.
type Memory struct {
	Promise  Ballot
	LastVote Vote
}

// Round holds the messages of one ballot.
type Round struct {
	Promised model.Set[Acceptor] // who sent 1b
	Voted    model.Set[Acceptor] // who sent 2b
	Reports  [acceptors]Vote     `index:"Acceptor"` // the last vote in each 1b
	Opened   bool                // 1a was sent
	Proposal Value               // the value in 2a
}

// State is the whole system.
type State struct {
	Rounds    [maxBallots]Round // ballot 1 is first
	Acceptors [acceptors]Memory `index:"Acceptor"`
}

// Turn is an acceptor's part in a ballot.
type Turn struct {
	Acceptor Acceptor
	Ballot   Ballot
}

// Spec returns Paxos within some bounds.
func Spec(b Bounds) model.Spec[State] {
	ballots := model.Range[Ballot](b.Ballots + 1)[1:]
	var turns []Turn
	var proposals []Vote
	for _, ballot := range ballots {
		proposals = append(proposals, Vote{ballot, X}, Vote{ballot, Y})
		for acceptor := range Acceptor(acceptors) {
			turns = append(turns, Turn{acceptor, ballot})
		}
	}
	return model.Spec[State]{
		Name: "paxos",
		Actions: slices.Concat(
			model.By("proposer",
				model.ForEach("Open", (*State).Open, ballots),
				model.ForEach("Propose", (*State).Propose, proposals),
			),
			model.By("acceptor",
				model.ForEach("Promise", (*State).Promise, turns),
				model.ForEach("Accept", (*State).Accept, turns),
			),
		),
		Rules: model.Rules(
			model.Always("at most one value is chosen", func(s *State) bool { return s.chosen().Len() <= 1 }),
			model.Sometimes("a value is chosen", func(s *State) bool { return s.chosen().Len() > 0 }),
		),
		Done:       func(s *State) bool { return s.round(Ballot(b.Ballots)).Voted.Len() == acceptors },
		Symmetries: model.Symmetries(model.Interchangeable(model.Range[Acceptor](acceptors)...), model.Interchangeable(X, Y)),
	}
}

// Open sends 1a.
func (s *State) Open(_ *model.Step, ballot Ballot) { s.round(ballot).Opened = true }

// Propose sends 2a.
func (s *State) Propose(t *model.Step, v Vote) {
	round := s.round(v.Ballot)
	if t.Need("the ballot has no proposal", round.Proposal == None) &&
		t.Need("a quorum's reports allow the value", round.allows(v.Value, 0, 1) || round.allows(v.Value, 0, 2) || round.allows(v.Value, 1, 2)) {
		round.Proposal = v.Value
	}
}

// Promise answers 1a with 1b.
func (s *State) Promise(t *model.Step, turn Turn) {
	round, memory := s.round(turn.Ballot), &s.Acceptors[turn.Acceptor]
	if t.Need("1a was sent", round.Opened) &&
		t.Need("the ballot is above the promise", turn.Ballot > memory.Promise) {
		memory.Promise = turn.Ballot
		round.Promised.Add(turn.Acceptor)
		round.Reports[turn.Acceptor] = memory.LastVote
	}
}

// Accept answers 2a with 2b.
func (s *State) Accept(t *model.Step, turn Turn) {
	round, memory := s.round(turn.Ballot), &s.Acceptors[turn.Acceptor]
	if t.Need("2a was sent", round.Proposal != None) &&
		t.Need("the ballot is not below the promise", turn.Ballot >= memory.Promise) {
		*memory = Memory{Promise: turn.Ballot, LastVote: Vote{turn.Ballot, round.Proposal}}
		round.Voted.Add(turn.Acceptor)
	}
}

func (s *State) round(ballot Ballot) *Round { return &s.Rounds[ballot-1] }

// allows reports whether two acceptors have promised, and the later of their votes, if any, was for v.
func (r *Round) allows(v Value, a, b Acceptor) bool {
	later := r.Reports[a]
	if r.Reports[b].Ballot > later.Ballot {
		later = r.Reports[b]
	}
	return r.Promised.Has(a) && r.Promised.Has(b) && (later.Value == None || later.Value == v)
}

func (s *State) chosen() (values model.Set[Value]) {
	for i := range s.Rounds {
		if round := &s.Rounds[i]; round.Voted.Len() >= quorum {
			values.Add(round.Proposal)
		}
	}
	return values
}
