package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/histories"
)

// Validate reports what is wrong with the options, whatever the history.
func (o Options) Validate() error {
	if err := o.Format.Validate(); err != nil {
		return err
	}
	if _, err := o.initial(); err != nil || o.Model == "" {
		return err
	}
	_, err := o.named(o.Model)
	return err
}

func (o Options) initial() (*histories.Value, error) {
	if o.Initial == "" {
		return nil, nil
	}
	value, err := histories.ParseValue(o.Initial)
	if err != nil {
		return nil, fmt.Errorf("--initial: %w", err)
	}
	return &value, nil
}

func (o Options) models() []Model { return slices.Concat(o.Models, builtin) }

func (o Options) named(name string) (Model, error) {
	for _, model := range o.models() {
		if model.name == name {
			return model, nil
		}
	}
	return Model{}, fmt.Errorf("there is no model %.40q: --model takes %s", name, strings.Join(o.ModelNames(), ", "))
}

// ModelNames returns the names that Model may hold.
func (o Options) ModelNames() []string { return namesOf(o.models()) }

func namesOf(models []Model) []string {
	names := make([]string, len(models))
	for i, model := range models {
		names[i] = model.name
	}
	return names
}

// chooseModel returns the model that is asked for or else the one that fits, if it has every operation.
func (o Options) chooseModel(history *histories.History) (Model, error) {
	samples := firstOfEach(history.Operations)
	if name := cmp.Or(o.Model, history.Model); name != "" {
		model, err := o.named(name)
		if err != nil {
			return Model{}, err
		}
		return model, model.refuse(slices.DeleteFunc(samples, func(op *histories.Operation) bool {
			return slices.Contains(model.functions, op.F)
		}))
	}
	fitting := slices.DeleteFunc(o.models(), func(m Model) bool { return m.refuse(samples) != nil })
	switch names := strings.Join(namesOf(fitting), ", "); {
	case len(fitting) == 1 || names == "register, kv": // those two agree on cas
		return fitting[0], nil
	case len(fitting) > 1:
		return Model{}, history.Operations[0].At.Errorf("several models fit these operations: pass --model with one of %s", names)
	}
	return Model{}, o.nearest(history.Operations, samples).refuse(samples)
}

// firstOfEach returns the first operation of each function. No model has very many.
func firstOfEach(operations []histories.Operation) []*histories.Operation {
	var samples []*histories.Operation
	seen := map[string]bool{}
	for i := range operations {
		if op := &operations[i]; !seen[op.F] {
			samples, seen[op.F] = append(samples, op), true
		}
	}
	return samples
}

// nearest returns the model that has the most operations, so that an error names the odd one.
func (o Options) nearest(operations []histories.Operation, samples []*histories.Operation) Model {
	counts := map[string]int{}
	for _, op := range operations {
		counts[op.F]++
	}
	nearest, most := Model{}, 0
	for _, model := range o.models() {
		taken := 0
		for _, op := range samples {
			if model.takes(op) {
				taken += counts[op.F]
			}
		}
		if taken > most {
			nearest, most = model, taken
		}
	}
	return nearest
}

// otherWorkloads are Jepsen's and Maelstrom's, by a function that gives each away.
var otherWorkloads = map[string]string{
	"transfer": "bank", "add": "set or counter", "enqueue": "queue", "dequeue": "queue",
	"send": "Kafka", "poll": "Kafka", "generate": "unique-ids", "broadcast": "broadcast",
}

func noSuchCheck(workload string) string {
	return "this is a " + workload + " history, and handoff has no check for those: use Jepsen's own checker, or Elle"
}

// refuse returns an error for the first operation that the model does not have.
func (m Model) refuse(samples []*histories.Operation) error {
	for _, op := range samples {
		switch {
		case m.takes(op):
		case otherWorkloads[op.F] != "":
			return op.At.Errorf("%s", noSuchCheck(otherWorkloads[op.F]))
		case m.name == "":
			return op.At.Errorf("unknown operation %.40q: no model has it", op.F)
		default:
			return op.At.Errorf("unknown operation %.40q: the %s model has %s", op.F, m.name, strings.Join(m.functions, ", "))
		}
	}
	return nil
}
