package world

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/handoff-protocols/handoff/checker/internal/deep"
	"github.com/handoff-protocols/handoff/histories"
)

// Schedule shapes a seeded run.
type Schedule struct {
	Seed uint64
	// Steps is the length of the part with calls and faults. After it, the world is left to calm down.
	Steps int
	// FaultRate is the chance that a step is a loss, a duplicate, a crash or an early time-out.
	FaultRate float64
}

// Broken is the error of a run that breaks a rule which no history shows.
type Broken struct{ Rule, Reason string }

func (b *Broken) Error() string { return b.Rule + ": " + b.Reason }

// calmTimeouts is how many timers may fire at the end of a run, since some are periodic.
const calmTimeouts = 200

// Run takes one pseudo-random path through a world and records the parties' steps, for replay to
// judge. It changes the parties, ignores the world's specs, and applies only those budgets that the
// parties' own steps spend. The same schedule takes the same path.
func Run[M any](w World[M], schedule Schedule, recorder *histories.Recorder) error {
	addresses, err := w.addresses()
	if err != nil {
		return err
	}
	r := &run[M]{world: w, addresses: addresses, random: rand.New(rand.NewPCG(schedule.Seed, 0)), spent: map[string]int{}}
	for _, member := range w.Parties {
		r.nodes = append(r.nodes, recorder.Node(member.Name, 1))
	}
	for range schedule.Steps {
		if r.random.Float64() < schedule.FaultRate {
			r.fault()
		} else if r.random.IntN(4) != 0 || !r.takeOne(May) {
			_ = r.progress() || r.takeOne(Timer)
		}
	}
	r.calmDown(schedule.Steps)
	return r.err
}

type run[M any] struct {
	world     World[M]
	addresses map[string]int
	nodes     []*histories.Node
	random    *rand.Rand
	flight    []envelope[M]
	spent     map[string]int
	err       error
}

type offer[M any] struct {
	party int
	Step[M]
}

func (r *run[M]) offers(kinds ...Kind) (offers []offer[M]) {
	for i, member := range r.world.Parties {
		for _, step := range member.Party.Steps() {
			if slices.Contains(kinds, step.Kind) && (step.Spends == "" || r.spent[step.Spends] < r.world.Budgets[step.Spends]) {
				offers = append(offers, offer[M]{i, step})
			}
		}
	}
	return offers
}

// takeOne takes a step of the given kinds, and reports whether there was one.
func (r *run[M]) takeOne(kinds ...Kind) bool {
	offers := r.offers(kinds...)
	if len(offers) > 0 {
		r.take(offers[r.random.IntN(len(offers))])
	}
	return len(offers) > 0
}

// progress delivers a message or takes a step that must be taken, and reports whether it could.
func (r *run[M]) progress() bool {
	offers := r.offers(Must, Prompt)
	if len(offers)+len(r.flight) == 0 {
		return false
	}
	if choice := r.random.IntN(len(offers) + len(r.flight)); choice < len(offers) {
		r.take(offers[choice])
	} else {
		sent := r.remove(choice - len(offers))
		party := r.addresses[sent.to]
		r.take(offer[M]{party, Step[M]{Do: func(out *Out[M]) { r.world.Parties[party].Party.Receive(sent.message, out) }}})
	}
	return true
}

func (r *run[M]) fault() {
	switch kind := r.random.IntN(4); {
	case kind == 0:
		r.takeOne(Crash, Fault)
	case kind == 1:
		r.takeOne(Timer)
	case len(r.flight) == 0:
	case kind == 2:
		r.remove(r.random.IntN(len(r.flight)))
	default:
		r.flight = append(r.flight, deep.Clone(r.flight[r.random.IntN(len(r.flight))]))
	}
}

func (r *run[M]) remove(at int) envelope[M] {
	sent := r.flight[at]
	r.flight = slices.Delete(r.flight, at, at+1)
	return sent
}

func (r *run[M]) take(o offer[M]) {
	if r.err != nil {
		return
	}
	var out Out[M]
	if o.Do(&out); !out.skipped {
		r.spent[o.Spends]++
	}
	r.err = r.nodes[o.party].Record(out.recorded...)
	for _, sent := range out.sent {
		if _, known := r.addresses[sent.to]; !known {
			r.err = fmt.Errorf("there is no party %q to send %v to", sent.to, sent.message)
		}
	}
	r.flight = append(r.flight, out.sent...)
	if out.rule != "" {
		r.err = errors.Join(r.err, &Broken{out.rule, out.reason})
	}
}

// calmDown runs without calls or faults, and then requires that no client is left waiting.
func (r *run[M]) calmDown(patience int) {
	timeouts := 0
	for range patience + 1000*calmTimeouts {
		if r.err != nil {
			return
		}
		if r.progress() {
			continue
		}
		if timeouts++; timeouts > calmTimeouts || !r.takeOne(Timer) {
			break
		}
	}
	for _, member := range r.world.Parties {
		if isWaiting(member.Party) && r.err == nil {
			r.err = &Broken{NobodyWaits, "a client of " + member.Name + " still waits long after the last fault"}
		}
	}
}
