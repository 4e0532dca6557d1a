package world

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/handoff-protocols/handoff/checker/internal/deep"
	"github.com/handoff-protocols/handoff/histories"
)

// Parties are pure, so what one input does to one state of a party is worked out once, on a clone,
// and looked up ever after. The cores run thousands of times where the world has millions of states.

// partyState is a party that is never changed again.
type partyState[M any] struct {
	party      Party[M]
	waiting    bool
	steps      atomic.Pointer[[]*outcome]
	deliveries memo[*outcome]
}

// outcome is one step of one party, with the Prompt steps that follow it.
type outcome struct {
	party    int
	name     string
	kind     Kind
	budget   int    // a position in state.budgets, or noBudget
	identity uint32 // equal for steps of one party with one name

	next         uint32
	sent         []packet
	scripts      []script // what it recorded, by instance
	rule, reason string
	story        []line

	// stalled are the outcomes if the party stops before one of its Prompt steps.
	stalled []*outcome
}

// line is one thing that happened in a step. Only one field is set.
type line struct {
	prompt   string
	recorded *histories.Step
}

// message is a message from one party to another.
type message[M any] struct {
	from, to int
	value    M
	rank     uint64 // orders messages the same way in every run
}

func (e *explorer[M]) message(p packet) *message[M] { return e.messages.at(uint32(p&^astray) - 1) }

// numberParty leaves its argument free to be changed.
func (e *explorer[M]) numberParty(index int, party Party[M]) uint32 {
	return e.parties[index].number(deep.AppendKey(make([]byte, 0, 512), party), func() *partyState[M] {
		return &partyState[M]{party: deep.Clone(party), waiting: isWaiting(party)}
	})
}

func (e *explorer[M]) numberMessage(from int, sent envelope[M]) packet {
	to, known := e.addresses[sent.to]
	if !known {
		panic(fmt.Sprintf("there is no party %q to send %v to", sent.to, sent.message))
	}
	key := deep.AppendKey([]byte{byte(from)}, sent)
	number := e.messages.number(key, func() *message[M] { return &message[M]{from, to, deep.Clone(sent.message), xxh3.Hash(key)} })
	if number+1 >= uint32(astray) {
		panic("the parties send more than 32,767 different messages")
	}
	return packet(number + 1)
}

// stepsOf returns what a party can do on its own.
func (e *explorer[M]) stepsOf(index int, number uint32) []*outcome {
	from := e.parties[index].at(number)
	if known := from.steps.Load(); known != nil {
		return *known
	}
	var outcomes []*outcome
	for i, step := range from.party.Steps() {
		o := outcome{party: index, name: step.Name, kind: step.Kind, budget: e.budget(step.Spends)}
		o.identity = e.labels.number(append([]byte{byte(index)}, step.Name...), func() *struct{} { return nil })
		if done := e.try(o, from, func(party Party[M], out *Out[M]) { party.Steps()[i].Do(out) }); done != nil {
			outcomes = append(outcomes, done)
		}
	}
	from.steps.Store(&outcomes)
	return outcomes
}

// delivery returns what a message does to its addressee.
func (e *explorer[M]) delivery(s *state, p packet) *outcome {
	m := e.message(p)
	from := e.parties[m.to].at(s.parties[m.to])
	return from.deliveries.get(uint32(p&^astray), func() *outcome {
		return e.try(outcome{party: m.to, name: fmt.Sprint("receives ", m.value), budget: noBudget}, from, func(party Party[M], out *Out[M]) {
			party.Receive(deep.Clone(m.value), out)
			out.skipped = false
		})
	})
}

const maxPrompts = 100

// The first outcomes, and later one in so many, are worked out twice.
const auditEvery = 64

// try returns the outcome of a step, or nil if the step was skipped.
func (e *explorer[M]) try(o outcome, from *partyState[M], do func(Party[M], *Out[M])) *outcome {
	done := e.tryOnce(o, from, do)
	if n := e.tried.Add(1); (n < 16*auditEvery || n%auditEvery == 0) && !done.equals(e.tryOnce(o, from, do)) {
		panic(fmt.Sprintf("%s is not deterministic: it gave two results for the step %q. Does it range over a map?", e.world.Parties[o.party].Name, o.name))
	}
	return done
}

func (o *outcome) equals(other *outcome) bool {
	if o == nil || other == nil {
		return o == other
	}
	sameScript := func(a, b script) bool { return a.number == b.number }
	return o.next == other.next && slices.Equal(o.sent, other.sent) && slices.EqualFunc(o.scripts, other.scripts, sameScript)
}

// tryOnce runs a step on a clone of a party, and then its Prompt steps unless it is already behind with
// them.
func (e *explorer[M]) tryOnce(o outcome, from *partyState[M], do func(Party[M], *Out[M])) *outcome {
	var out Out[M]
	party := deep.Clone(from.party)
	_, behind := firstPrompt(party)
	if do(party, &out); out.skipped {
		return nil
	}
	var recorded []histories.Step
	for range maxPrompts {
		recorded = append(recorded, out.recorded...)
		e.extend(&o, party, &out, recorded)
		prompt, found := firstPrompt(party)
		if !found || behind || o.rule != "" {
			return &o
		}
		stalled := o
		o.stalled, stalled.stalled = append(o.stalled, &stalled), nil
		o.story, out = append(slices.Clip(o.story), line{prompt: prompt.Name}), Out[M]{}
		prompt.Do(&out)
	}
	panic(fmt.Sprintf("%s takes more than %d Prompt steps in a row", e.world.Parties[o.party].Name, maxPrompts))
}

func firstPrompt[M any](party Party[M]) (Step[M], bool) {
	for _, step := range party.Steps() {
		if step.Kind == Prompt {
			return step, true
		}
	}
	return Step[M]{}, false
}

// extend adds what a party has just done to an outcome.
func (e *explorer[M]) extend(o *outcome, party Party[M], out *Out[M], recorded []histories.Step) {
	o.next, o.scripts, o.rule, o.reason = e.numberParty(o.party, party), e.scriptsOf(recorded), out.rule, out.reason
	for i := range out.recorded {
		o.story = append(o.story, line{recorded: &out.recorded[i]})
	}
	for _, sent := range out.sent {
		o.sent = append(slices.Clip(o.sent), e.numberMessage(o.party, sent))
	}
}

func (e *explorer[M]) scriptsOf(steps []histories.Step) []script {
	var scripts []script
	for _, step := range steps {
		instance := slices.IndexFunc(e.instances, func(in instance) bool { return in.spec == step.Spec && in.name == step.Instance })
		if instance < 0 {
			panic(fmt.Sprintf("%v is a step of %s %q, which the world does not list", step, step.Spec, step.Instance))
		}
		at := slices.IndexFunc(scripts, func(s script) bool { return s.instance == instance })
		if at < 0 {
			at, scripts = len(scripts), append(scripts, script{instance: instance})
		}
		scripts[at].steps = append(scripts[at].steps, step)
	}
	for i := range scripts {
		scripts[i].number = e.scripts.number(deep.AppendKey(nil, scripts[i].steps), func() *struct{} { return nil })
	}
	return scripts
}
