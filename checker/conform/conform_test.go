package conform_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/conform"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model"
)

// A lease goes to one node at a time, under a rising token.
type lease struct {
	Token  uint8
	Holder node
	Held   bool
	Grants model.Network[grant, [1]grant]
	Left   model.Budget
}

type node uint8

func (node) Slots() int { return 2 }

type grant struct {
	To    node
	Token uint8 `model:"watermark"`
}

type release struct {
	From  node
	Force bool
}

var leaseSpec = model.Spec[lease]{
	Name: "lease",
	Actions: model.Actions(
		model.ForEach("Grant", func(s *lease, t *model.Step, to node) {
			if t.Need("the lease is free", !s.Held) && s.Left.Spend(t) {
				model.Inc(&s.Token)
				s.Holder, s.Held = to, true
				s.Grants.Send(t, grant{to, s.Token})
			}
		}, nil),
		model.Receive("Use", func(*lease, *model.Step, grant) {}),
		model.ForEach("Release", func(s *lease, _ *model.Step, r release) { s.Held = s.Held && !r.Force && r.From != s.Holder }, nil),
		model.ForEach("Set", func(s *lease, _ *model.Step, token uint8) { s.Token = token }, nil),
		model.Do("Crash", func(*lease, *model.Step) {}).Unrecorded(),
	),
	Rules: model.Rules(
		model.Always("13 is skipped", func(s *lease) bool { return s.Token != 13 }),
		model.EveryStep("tokens rise", func(before, after *lease) bool { return after.Token >= before.Token }),
		model.After("the token is current", "Use", func(s *lease, g grant) bool { return g.Token == s.Token }),
	),
}

// parse reads "INSTANCE ACTION name=value...".
func parse(line string) histories.Step {
	words := strings.Fields(line)
	step := histories.Step{Spec: "lease", Instance: words[0], Action: words[1]}
	for _, word := range words[2:] {
		name, value, _ := strings.Cut(word, "=")
		arg := histories.Text(name, value)
		if n, err := strconv.ParseUint(value, 10, 64); err == nil {
			arg = histories.Number(name, n)
		} else if value == "true" || value == "false" {
			arg = histories.Flag(name, value == "true")
		}
		step.Args = append(step.Args, arg)
	}
	return step
}

func judge(script string) checker.Result { return judgeBy(conform.New(conform.To(leaseSpec)), script) }

func judgeBy(c *conform.Checker, script string) checker.Result {
	defer c.Close()
	for i, line := range strings.FieldsFunc(script, func(r rune) bool { return r == ';' }) {
		c.Step(histories.Position{File: "h", Line: i + 1}, parse(line))
	}
	result := c.Result()
	result.Seconds = 0
	return result
}

func TestVerdicts(t *testing.T) {
	const free = "x Release from=a force=true;"
	for _, test := range []struct {
		script  string
		verdict checker.Verdict
		text    string // the rule of a violation, or part of the reason
	}{
		{"x Grant to=a; x Use to=a token=1; x Use token=1 to=a; x Release from=a force=false; x Grant to=b; y Grant to=c", checker.OK, ""},
		{"x Grant to=a; x Release from=b force=false; x Grant to=b", checker.Violation, "the lease is free"},
		{"x Use to=a token=0", checker.Violation, model.WasSent},
		{"x Grant to=a; x Use to=a token=2", checker.Violation, model.WasSent},
		{"x Grant to=a; x Use to=b token=1", checker.Violation, model.WasSent},
		{"x Grant to=a; y Use to=a token=1", checker.Violation, model.WasSent},
		{"x Grant to=a;" + free + "x Grant to=a; x Use to=a token=1", checker.Violation, "the token is current"},
		{"x Set token=13", checker.Violation, "13 is skipped"},
		{"x Set token=2; x Set token=1", checker.Violation, "tokens rise"},
		{"", checker.Unknown, "no protocol events"},
		{"x Set token=256", checker.Unknown, "256 does not fit"},
		{"x Grant to=a;" + free + "x Grant to=b;" + free + "x Grant to=c;" + free, checker.Unknown, "h:5"},
		{"x Set token=256; y Set token=13", checker.Violation, "13 is skipped"},
		{"x Set token=255; x Grant to=a", checker.Error, "overflow"},
		{"x Crash", checker.Error, "it has Grant, Use, Release, Set"},
		{"x Use to=a", checker.Error, "takes the arguments to, token"},
		{"x Use to=a toke=1", checker.Error, "takes the arguments to, token"},
		{"x Set token=many", checker.Error, `"many" is not a uint8`},
		{"x Release from=a force=1", checker.Error, "1 is not a bool"},
	} {
		got := judge(test.script)
		if got.Verdict != test.verdict || got.Rule != test.text && (got.Rule != "" || !strings.Contains(got.Reason, test.text)) {
			t.Errorf("%s\ngot %s, %q, %s\nwant %s, %q", test.script, got.Verdict, got.Rule, got.Reason, test.verdict, test.text)
		}
	}
}

func TestARejectionNamesTheLineTheGuardAndTheState(t *testing.T) {
	got := judge("x Grant to=a; y Grant to=a; x Grant to=b; x Grant to=b")
	want := checker.Result{
		Verdict: checker.Violation, Rule: "the lease is free", Events: 3,
		Reason: `h:3: lease "x": the spec allows Grant(to=b) only if the lease is free`,
		Trace:  []checker.Step{{Action: "Grant(to=a)", At: "h:1"}, {Action: "Grant(to=b)", At: "h:3"}},
		State:  []checker.Field{{Name: "Token", Value: "1"}, {Name: "Held", Value: "true"}},
		Notes:  []string{"in the spec's state, a is 0 and b is 1"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAStepWithoutASpecIsNeverOK(t *testing.T) {
	c := conform.New(conform.To(leaseSpec))
	c.Step(histories.Position{}, histories.Step{Spec: "lock", Action: "Take"})
	c.Step(histories.Position{}, parse("x Grant to=a"))
	if got := c.Result(); got.Verdict != checker.Unknown {
		t.Errorf("got %s", got.Verdict)
	}
}
