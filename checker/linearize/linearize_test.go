package linearize

import (
	"fmt"
	"html"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/internal/workload"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/model/sequential"
)

func generate(shape workload.Shape) []registerOp {
	var ops []registerOp
	for _, op := range shape.Generate() {
		converted := registerOp{Call: op.Call, Return: op.Return, Revision: op.Revision, Outcome: map[string]Outcome{"info": InDoubt, "fail": Failed}[op.Type]}
		switch op.F {
		case "read":
			converted.Input, converted.Output.Value = sequential.Read[int](), op.Value
		case "write":
			converted.Input = sequential.Write(op.Value)
		default:
			converted.Input = sequential.CompareAndSet(op.From, op.Value)
		}
		ops = append(ops, converted)
	}
	return ops
}

func TestBusyClients(t *testing.T) {
	for _, shape := range []workload.Shape{
		{Clients: 50, InDoubt: 0.01},
		{Clients: 50, InDoubt: 0.01, CompareAndSet: true},
		{Clients: 5, Values: 5, CompareAndSet: true},
		{Clients: 10, Values: 5, CompareAndSet: true, InDoubt: 0.01},
	} {
		for seed, flaw := range []workload.Flaw{workload.Valid, workload.Stale, workload.Inversion} {
			shape.Operations, shape.Spread, shape.Flaw, shape.Seed = 10_000, 0.8, flaw, uint64(seed)
			got := Check(t.Context(), sequential.Register(0), withoutRevisions(generate(shape)), checker.Limits{})
			if want := map[bool]checker.Verdict{true: checker.OK, false: checker.Violation}[flaw == workload.Valid]; got.Verdict != want {
				t.Errorf("%+v: got %s: %s", shape, got.Verdict, got.Reason)
			}
			var page strings.Builder
			if err := report.Page(&page, "", got); err != nil || page.Len() > 200_000 || len(got.Trace) > 12 {
				t.Errorf("%+v: %d operations in the trace, %d bytes in the page: %v", shape, len(got.Trace), page.Len(), err)
			}
		}
	}
}

// Plain Porcupine would need several times the memory.
func TestALongViolationWithABareModel(t *testing.T) {
	bare := sequential.Model[int, input, output]{Apply: sequential.Register(0).Apply}
	ops := withoutRevisions(generate(workload.Shape{Operations: 20_000, Clients: 2, Spread: 0.8, Flaw: workload.Stale}))
	got := Check(t.Context(), bare, ops, checker.Limits{Memory: 96 << 20})
	if got.Verdict != checker.Violation || !strings.Contains(got.Reason, "returned {Value:20001 Refused:false}, but it could only") {
		t.Errorf("got %s: %s", got.Verdict, got.Reason)
	}
}

func TestRevisionsNeedNoSearch(t *testing.T) {
	model := sequential.Register(0)
	k := split(&model, generate(workload.Shape{Operations: 10_000, Clients: 50, Values: 5, CompareAndSet: true, Spread: 1}))[0]
	if k.decide(&effort{t.Context(), 0}); k.outcome != legal {
		t.Errorf("outcome %d", k.outcome)
	}
}

type textOp = Operation[sequential.KeyValueInput, string]

// hopeless has a violation that only shows once every order of 20 appends has been tried.
func hopeless(key string) []textOp {
	ops := []textOp{{Key: key, Input: sequential.Get(), Output: "none of them", Call: 2, Return: 3}}
	for i := range 20 {
		ops = append(ops, textOp{Key: key, Input: sequential.Append(fmt.Sprint(i, ",")), Return: 1})
	}
	return ops
}

func TestLimitsEndInUnknownAndNameTheKey(t *testing.T) {
	ops := append([]textOp{{Key: "easy", Input: sequential.Get()}}, hopeless("hard")...)
	for want, within := range map[string]checker.Limits{
		"out of time: the limit is 500ms, with key hard undecided":    {Time: 500 * time.Millisecond},
		"out of memory: the limit is 64 MiB, with key hard undecided": {Memory: 64 << 20},
	} {
		if got := Check(t.Context(), shortSighted(), ops, within); got.Verdict != checker.Unknown || got.Reason != want {
			t.Errorf("got %s: %s\nwant unknown: %s", got.Verdict, got.Reason, want)
		}
	}
}

// shortSighted has the search try every order of appends.
func shortSighted() sequential.Model[string, sequential.KeyValueInput, string] {
	model := sequential.KeyValue()
	model.Extends = nil
	return model
}

func TestManyConcurrentAppends(t *testing.T) {
	var ops []textOp
	var whole string
	for i := range 40 {
		word := fmt.Sprint(i*37%40, ",")
		ops = append(ops, textOp{Input: sequential.Append(fmt.Sprint(i, ",")), Outcome: Outcome(i % 2), Return: 1})
		if i%10 != 9 { // some of those in doubt never happen
			whole += word
		}
	}
	for text, want := range map[string]checker.Verdict{
		whole: checker.OK, strings.Replace(whole, ",34,", ",", 1): checker.Violation, whole + "34,": checker.Violation,
	} {
		read := textOp{Input: sequential.Get(), Output: text, Call: 2, Return: 3}
		got := Check(t.Context(), sequential.KeyValue(), append(ops, read), checker.Limits{Time: time.Minute})
		if got.Verdict != want || want == checker.Violation && !strings.HasPrefix(got.Reason, "get at time 2") {
			t.Errorf("a read of %s gave %s: %s", text, got.Verdict, got.Reason)
		}
	}
}

func TestHardKeysDoNotHideAViolation(t *testing.T) {
	ops := slices.Concat(hopeless("a"), hopeless("b"), []textOp{{Key: "c", Input: sequential.Get(), Output: "x"}})
	if got := Check(t.Context(), shortSighted(), ops, checker.Limits{}); got.Verdict != checker.Violation || !strings.HasPrefix(got.Reason, "key c:") {
		t.Errorf("got %s: %s", got.Verdict, got.Reason)
	}
}

func TestUnusableInput(t *testing.T) {
	lying := sequential.KeyValue()
	lying.Access = func(sequential.KeyValueInput, *string) (sequential.Access[string], bool) {
		return sequential.Access[string]{}, true
	}
	for name, c := range map[string]struct {
		model sequential.Model[string, sequential.KeyValueInput, string]
		op    textOp
		want  checker.Verdict
	}{
		"nothing completed":  {sequential.KeyValue(), textOp{Input: sequential.Put("x"), Outcome: InDoubt}, checker.Unknown},
		"return before call": {sequential.KeyValue(), textOp{Call: 2, Return: 1}, checker.Error},
		"a false hint":       {lying, textOp{Input: sequential.Get(), Output: "x"}, checker.Error},
	} {
		if got := Check(t.Context(), c.model, []textOp{c.op}, checker.Limits{}); got.Verdict != c.want {
			t.Errorf("%s: got %s: %s", name, got.Verdict, got.Reason)
		}
	}
}

func TestVerifyRejectsWhatIsNoLinearization(t *testing.T) {
	p := &problem[int]{
		spans: []span{{call: 0, ret: 1}, {call: 1, ret: 4}, {call: 2, ret: 3}, {call: 2, ret: never}},
		step:  func(last, op int) (int, bool) { return op, last != 2 || op != 1 },
	}
	for name, order := range map[string][]int{"incomplete": {0, 1}, "repeated": {0, 1, 1, 2}, "against time": {1, 2, 0}, "against the model": {0, 2, 1}} {
		if p.verify(order) {
			t.Errorf("an order that is %s passed", name)
		}
	}
	if !p.verify([]int{1, 0, 2}) || !p.verify([]int{0, 2, 3, 1}) {
		t.Error("a linearization failed")
	}
}

func TestExplanationOfAStaleRead(t *testing.T) {
	got := Check(t.Context(), sequential.Register(0), []registerOp{
		{Client: "a", Input: sequential.Write(9), Call: 0, Return: 1},
		{Client: "a", Input: sequential.Write(1), Outcome: InDoubt, Call: 2},
		{Client: "b", Input: sequential.Read[int](), Output: output{Value: 1}, Call: 3, Return: 4},
		{Client: "b", Input: sequential.Write(2), Call: 5, Return: 6},
		{Client: "c", Input: sequential.Write(3), Call: 7, Return: 10},
		{Client: "b", Input: sequential.Read[int](), Output: output{Value: 1}, Call: 8, Return: 9},
		{Client: "b", Input: sequential.Read[int](), Output: output{Value: 3}, Call: 11, Return: 12},
	}, checker.Limits{})
	reason := "read by b at time 8 returned 1, but it could only have returned 3 or 2.\n" +
		"1 was last left by write 1 at time 2, and replaced by write 2 at time 5 before this one began."
	trace := []checker.Step{
		{Actor: "a", Action: "write 1 (in doubt from time 2)", Notes: []string{"it did happen: read at time 3 saw its value"}},
		{Actor: "b", Action: "read → 1 (time 3 to 4)"},
		{Actor: "b", Action: "write 2 (time 5 to 6)"},
		{Actor: "c", Action: "write 3 (time 7 to 10)"},
		{Actor: "b", Action: "read → 1 (time 8 to 9)", Notes: []string{"this one is impossible"}},
	}
	if diff := cmp.Diff(reason, got.Reason) + cmp.Diff(trace, got.Trace); diff != "" {
		t.Error(diff)
	}
}

func TestPageKeepsTextAsText(t *testing.T) {
	const markup = `"></script><img src=x>`
	got := Check(t.Context(), sequential.KeyValue(), []textOp{
		{Client: markup, Key: markup, Input: sequential.Put(markup), Return: 1},
		{Client: markup, Key: markup, Input: sequential.Get(), Call: 2, Return: 3},
	}, checker.Limits{})
	var page strings.Builder
	if err := report.Page(&page, "", got); err != nil {
		t.Fatal(err)
	}
	_, frame, _ := strings.Cut(page.String(), `srcdoc="`)
	frame, _, _ = strings.Cut(frame, `"`)
	frame = html.UnescapeString(frame)
	if strings.Contains(page.String()+frame, "<img") {
		t.Error("markup is on the page or in its frame")
	}
	// Porcupine writes these two as HTML. It writes a description as text.
	if strings.Count(frame, `\u003cimg`) != 3 || !strings.Contains(frame, `"StateDescription":"\u0026#34;\u0026gt;`) || !strings.Contains(frame, `"Metadata":"key \u0026#34;`) {
		t.Errorf("the tooltips are not escaped:\n%s", frame[strings.LastIndex(frame, "const data"):])
	}
}
