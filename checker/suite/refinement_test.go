package suite_test

import (
	"slices"
	"testing"

	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/retrytakeover"
)

// With every other rule taken away, the register still notices each way to go wrong.
func TestRefinementAloneCatchesWrongAnswers(t *testing.T) {
	type state = retrytakeover.State
	for name, edits := range map[string][]model.Edit[state]{
		"applied twice": retrytakeover.Definition.Bugs[0].Edits,
		"lost in the move": {
			model.Remove[state]("Read"), // it brings its own rule
			model.Waive[state]("SendActivate", "the queue is empty"),
			model.Waive[state]("Activate", "the copy holds everything up to the final number"),
		},
		"false success": {model.Waive[state]("HearResult", "the result is in flight")},
		"false failure": {model.Waive[state]("ReachDeadline", "a mutation that was sent ends as unknown")},
	} {
		t.Run(name, func(t *testing.T) {
			spec, err := retrytakeover.Spec(retrytakeover.Definition.Bounds).With(edits...)
			if err != nil {
				t.Fatal(err)
			}
			spec.Rules = slices.DeleteFunc(spec.Rules, func(rule model.Rule[state]) bool { return rule.Kind != model.RefinesRule })
			checktest.Breaks(t, explore.Spec(t.Context(), spec, explore.Options{}), retrytakeover.OneRegister)
		})
	}
}
