package explore_test

import (
	"testing"

	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
)

type echo struct {
	Pings  model.Network[uint8, [3]uint8]
	Faults model.Faults
	Heard  uint8
}

type besideEcho struct {
	Flag bool
	Echo echo
}

func echoSpec() model.Spec[echo] {
	hear := func(s *echo, t *model.Step, n uint8) {
		if t.Need("the ping is small", n < 2) {
			s.Heard = max(s.Heard, n)
		}
	}
	return model.Spec[echo]{
		Name: "echo",
		Init: echo{Faults: model.Faults{Losses: 1, Duplicates: model.Unlimited}},
		Actions: model.Actions(
			model.ForEach("Ping", func(s *echo, t *model.Step, n uint8) { s.Pings.Send(t, n) }, model.Range[uint8](3)).Fair(),
			model.Receive("Hear", hear).Fair(),
		),
		Rules: model.Rules(
			model.After("only small pings are heard", "Hear", func(_ *echo, n uint8) bool { return n < 2 }),
			model.LeadsTo("a ping is heard", func(*echo) bool { return true }, func(s *echo) bool { return s.Heard > 0 }),
		),
		Done: func(*echo) bool { return true },
	}
}

func TestAPartBehavesAsItDoesAlone(t *testing.T) {
	whole := model.Within(echoSpec(), func(s *besideEcho) *echo { return &s.Echo })
	whole.Actions = append(whole.Actions, model.Do("Raise", func(s *besideEcho, _ *model.Step) { s.Flag = true }))
	if alone, both := checktest.Spec(t, echoSpec()), checktest.Spec(t, whole); both.States != 2*alone.States {
		t.Errorf("the part has %d states, and with a flag beside it %d", alone.States, both.States)
	}
	for rule, edit := range map[string]model.Edit[besideEcho]{
		"only small pings are heard": model.Waive[besideEcho]("Hear", "the ping is small"),
		"a ping is heard":            model.Remove[besideEcho]("Ping"),
	} {
		variant, err := whole.With(edit)
		if err != nil {
			t.Fatal(err)
		}
		checktest.Breaks(t, explore.Spec(t.Context(), variant, explore.Options{}), rule)
	}
}
