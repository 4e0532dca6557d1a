package paxos_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/paxos"
)

// Actions are plain methods. A proposer has to wait for the promises of a quorum.
func ExampleState_Propose() {
	var s paxos.State
	s.Open(new(model.Step), 1)
	for acceptor := range paxos.Acceptor(2) {
		s.Promise(new(model.Step), paxos.Turn{Acceptor: acceptor, Ballot: 1})
		s.Propose(new(model.Step), paxos.Vote{Ballot: 1, Value: paxos.X})
		fmt.Println(s.Rounds[0].Proposal)
	}
	// Output:
	// none
	// x
}
