package world_test

import (
	"context"
	"fmt"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// The spec: two items are each applied once, in order.

type transfer struct{ Applied uint8 }

func (s *transfer) Apply(t *model.Step, item uint8) {
	if t.Need("the item is the next one", item == s.Applied+1) {
		model.Inc(&s.Applied)
	}
}

func (s *transfer) complete() bool { return s.Applied == 2 }

var transferSpec = model.Spec[transfer]{
	Name:    "transfer",
	Actions: model.Actions(model.ForEach("Apply", (*transfer).Apply, []uint8{1, 2})),
	Rules:   model.Rules(model.LeadsTo("every item arrives", func(*transfer) bool { return true }, (*transfer).complete)),
	Done:    (*transfer).complete,
}

// The implementation: a sender that resends, and a receiver that believes whatever comes.

type sender struct {
	started bool
	acked   uint8
}

func (s *sender) Receive(item uint8, _ *world.Out[uint8]) { s.acked = max(s.acked, item) }

func (s *sender) Steps() []world.Step[uint8] {
	send := func(out *world.Out[uint8]) {
		s.started = true
		for item := s.acked + 1; item <= 2; item++ {
			out.Send("receiver", item)
		}
	}
	if !s.started {
		return []world.Step[uint8]{{Name: "starts", Kind: world.Must, Do: send}}
	}
	return []world.Step[uint8]{{Name: "times out", Kind: world.Timer, Do: send}}
}

type trustingReceiver struct{ applied []uint8 }

func (r *trustingReceiver) Steps() []world.Step[uint8] { return nil }

func (r *trustingReceiver) Receive(item uint8, out *world.Out[uint8]) {
	r.applied = append(r.applied, item)
	out.Record(applied(item))
	out.Send("sender", item)
}

func applied(item uint8) histories.Step {
	return histories.Step{Spec: "transfer", Instance: "t1", Action: "Apply", Args: []histories.Arg{histories.Number("item", item)}}
}

func transferWorld(receiver world.Party[uint8], budgets map[string]int) world.World[uint8] {
	return world.World[uint8]{
		Parties: []world.Member[uint8]{{Name: "sender", Party: &sender{}}, {Name: "receiver", Party: receiver}},
		Specs:   []world.Spec{world.Against(transferSpec, "t1")},
		Budgets: budgets,
	}
}

func ExampleExplore() {
	w := transferWorld(&trustingReceiver{}, map[string]int{world.Losses: 1})
	result := world.Explore(context.Background(), w, explore.Options{})
	for _, step := range result.Trace[1:] {
		fmt.Println(step.Actor, step.Action)
	}
	fmt.Println(result.Reason)
	// Output:
	// sender starts
	// network loses 1 to receiver
	// receiver receives 2
	// the spec allows Apply(item=2) only if the item is the next one
}
