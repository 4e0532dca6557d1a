package suite_test

import (
	"slices"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/suite"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/spec/bootstrap"
	"github.com/handoff-protocols/handoff/spec/registration"
	"github.com/handoff-protocols/handoff/spec/retry"
	"github.com/handoff-protocols/handoff/spec/retrytakeover"
	"github.com/handoff-protocols/handoff/spec/takeover"
)

// BenchmarkSpecs explores each spec at its default bounds, with and without its liveness rules.
func BenchmarkSpecs(b *testing.B) {
	benchmarkSpec(b, registration.Definition)
	benchmarkSpec(b, retry.Definition)
	benchmarkSpec(b, takeover.Definition)
	benchmarkSpec(b, bootstrap.Definition)
	benchmarkSpec(b, retrytakeover.Definition)
}

func benchmarkSpec[S, B any](b *testing.B, d model.Definition[S, B]) {
	spec := d.Spec(d.Bounds)
	check := func() checker.Result { return explore.Spec(b.Context(), spec, explore.Options{}) }
	benchmarkExploration(b, spec.Name+"/liveness", check)
	spec.Rules = slices.DeleteFunc(spec.Rules, func(rule model.Rule[S]) bool { return rule.Kind == model.LeadsToRule })
	benchmarkExploration(b, spec.Name+"/safety", check)
}

func BenchmarkCores(b *testing.B) {
	for _, p := range suite.Documented() {
		benchmarkExploration(b, p.Name, func() checker.Result { return p.Explore(b.Context(), nil, explore.Options{}) })
	}
}

func benchmarkExploration(b *testing.B, name string, check func() checker.Result) {
	b.Run(name, func(b *testing.B) {
		var result checker.Result
		for b.Loop() {
			result = check()
			checktest.Pass(b, result)
		}
		b.ReportMetric(float64(result.States), "states")
	})
}
