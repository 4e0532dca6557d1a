package world

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
)

type explorer[M any] struct {
	world     World[M]
	addresses map[string]int
	budgets   []string
	referees  []referee
	instances []instance

	parties  [maxParties]pool[partyState[M]]
	messages pool[message[M]]
	labels   pool[struct{}]
	scripts  pool[struct{}]

	tried atomic.Int64 // outcomes worked out
}

type instance struct {
	spec, name string
	referee
}

// Explore tries every interleaving of a world within its budgets.
func Explore[M any](ctx context.Context, w World[M], options explore.Options) checker.Result {
	e := &explorer[M]{world: w}
	machine, err := e.machine()
	if err != nil {
		return checker.Result{Subject: w.Name, Verdict: checker.Error, Reason: err.Error()}
	}
	lenient := options
	lenient.AllowUnreached = true
	result := explore.Machine(ctx, machine, lenient)
	if result.Coverage != nil { // of the specs' actions, not of the world's few moves
		result.Coverage = nil
		for _, r := range e.referees {
			result.Coverage = append(result.Coverage, r.coverage()...)
		}
	}
	if result.Verdict != checker.OK || options.Follow != nil {
		return result
	}
	var unreached []string
	for i, r := range e.referees {
		unreached = append(unreached, r.unreached(w.Specs[i].only)...)
	}
	return explore.Coverage(result, unreached, options)
}

func (e *explorer[M]) machine() (machine *model.Machine[state], err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	var init state
	if err := errors.Join(e.addParties(&init), e.addBudgets(&init), e.addSpecs()); err != nil {
		return nil, err
	}
	if machine, err = model.NewMachine(e.world.Name, init); err == nil {
		machine.Moves, machine.Rules, machine.Done, machine.Fields = e.moves(), e.rules(), e.done, e.fields
	}
	return machine, err
}

func (e *explorer[M]) addParties(init *state) (err error) {
	if len(e.world.Parties) > maxParties {
		return fmt.Errorf("a world may have %d parties at most", maxParties)
	}
	for i, member := range e.world.Parties {
		init.parties[i] = e.numberParty(i, member.Party)
	}
	e.addresses, err = e.world.addresses()
	return err
}

func (e *explorer[M]) addBudgets(init *state) error {
	e.budgets = slices.Clone(ownBudgets)
	init.budgets[faults], init.budgets[total] = unlimited, unlimited
	for _, name := range slices.Sorted(maps.Keys(e.world.Budgets)) {
		if !slices.Contains(e.budgets, name) {
			e.budgets = append(e.budgets, name)
		}
		at, amount := slices.Index(e.budgets, name), e.world.Budgets[name]
		if at >= maxBudgets || amount < 0 || amount > unlimited {
			return fmt.Errorf("a world may have %d budgets, each from 0 to %d", maxBudgets, unlimited)
		}
		init.budgets[at] = uint8(amount)
	}
	return nil
}

func (e *explorer[M]) budget(name string) int {
	at := slices.Index(e.budgets, name)
	if at < 0 && name != "" {
		panic(fmt.Sprintf("a step spends %q, which is not among the world's budgets", name))
	}
	return at
}

func (e *explorer[M]) addSpecs() error {
	for _, spec := range e.world.Specs {
		r, err := spec.start()
		if err != nil {
			return fmt.Errorf("%s: %w", spec.name, err)
		}
		e.referees = append(e.referees, r)
		for _, name := range spec.instances {
			e.instances = append(e.instances, instance{spec.name, name, r})
		}
	}
	if len(e.instances) == 0 || len(e.instances) > maxInstances {
		return fmt.Errorf("a world must have from 1 to %d instances of specs", maxInstances)
	}
	return nil
}

// rules returns the liveness rules. Safety rules are checked as each recorded step is judged.
func (e *explorer[M]) rules() []model.Rule[state] {
	rules := model.Rules(model.After[state, struct{}]("the parties do only what the specs allow", "", nil))
	for i, in := range e.instances {
		for bit, name := range in.liveness() {
			rules = append(rules, model.LeadsTo(name,
				func(s *state) bool { return in.standing(s.instances[i]).premises&(1<<bit) != 0 },
				func(s *state) bool { return in.standing(s.instances[i]).goals&(1<<bit) != 0 }))
		}
	}
	for i, member := range e.world.Parties {
		if _, waits := member.Party.(Waiter); waits {
			rules = append(rules, model.LeadsTo(NobodyWaits,
				func(*state) bool { return true },
				func(s *state) bool { return !e.parties[i].at(s.parties[i]).waiting }))
		}
	}
	return rules
}

func (e *explorer[M]) done(s *state) bool {
	for i, in := range e.instances {
		if !in.standing(s.instances[i]).done {
			return false
		}
	}
	return true
}

// fields shows a state as the specs see it.
func (e *explorer[M]) fields(s *state) []model.Field {
	var all []model.Field
	for i, in := range e.instances {
		for _, field := range in.fields(s.instances[i]) {
			if len(e.instances) > 1 {
				field.Name = in.name + ": " + field.Name
			}
			field.Zero = true // the budgets in a spec's initial state mean nothing here
			all = append(all, field)
		}
	}
	return all
}
