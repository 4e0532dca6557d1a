package linearize

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"testing"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/report"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// Each step in front of Porcupine is compared with plain Porcupine on its own, and then all together.

func freely() *effort { return &effort{context.Background(), unlimited} }

// registerCase is a drawn history with plain Porcupine's verdict.
type registerCase struct {
	*key[int, input, output]
	r     *register
	valid bool
}

func forRegisters(t *testing.T, unique func(*rapid.T) bool, property func(*rapid.T, registerCase) string, outcomes ...string) {
	counts := tally{}
	rapid.Check(t, func(t *rapid.T) {
		model, ops := sequential.Register(0), drawRegister(t, unique(t))
		c := registerCase{key: split(&model, ops)[0], valid: plainly(model, ops)}
		slices.SortStableFunc(c.ops, func(a, b *registerOp) int { return cmp.Compare(a.Call, b.Call) })
		c.r, c.states = c.asRegister(c.problem().spans)
		c.r.assignKinds()
		counts[property(t, c)]++
	})
	counts.need(t, outcomes...)
}

func always(*rapid.T) bool { return true }

func sometimes(t *rapid.T) bool { return uniform(t, 4) == 0 }

// judge fails unless a decision agrees with plain Porcupine and has the support that it claims.
func (c registerCase) judge(t *rapid.T, d decision) string {
	switch {
	case d.outcome == undecided:
		return "undecided"
	case (d.outcome == legal) != c.valid:
		t.Fatalf("outcome %d, but plain Porcupine says valid: %t", d.outcome, c.valid)
	case c.valid && !c.problem().verify(d.order):
		t.Fatalf("%v is no linearization", d.order)
	case d.suspects != nil && !c.r.refutes(freely(), d.suspects, unlimited):
		t.Fatalf("the suspects %v refute nothing", d.suspects)
	}
	return map[bool]string{true: "valid", false: "invalid"}[c.valid]
}

// narrowWindows makes short histories take many windows.
func narrowWindows(t *rapid.T) {
	oldStride, oldMargin, oldWidest := stride, margin, widest
	t.Cleanup(func() { stride, margin, widest = oldStride, oldMargin, oldWidest })
	stride, margin, widest = 1+uniform(t, 6), 1+uniform(t, 3), uniform(t, 24)
}

func TestSettlingAndPruningKeepTheVerdict(t *testing.T) {
	forRegisters(t, sometimes, func(t *rapid.T, c registerCase) string {
		if got := c.r.search(freely(), c.r.prefix(never), unlimited).outcome; (got == legal) != c.valid {
			t.Fatalf("outcome %d, but plain Porcupine says valid: %t", got, c.valid)
		}
		if len(c.r.observer) > 0 {
			return "confirmed"
		} else if slices.ContainsFunc(c.r.spans, func(s span) bool { return s.idle }) {
			return "dropped"
		}
		return "unchanged"
	}, "confirmed", "dropped")
}

func TestSweep(t *testing.T) {
	forRegisters(t, sometimes, func(t *rapid.T, c registerCase) string {
		narrowWindows(t)
		widest = 0
		a := c.r.search(freely(), c.r.prefix(never), unlimited)
		return c.judge(t, decision{outcome: a.outcome, order: opsOf(a.path)})
	}, "valid", "invalid")
}

func TestZones(t *testing.T) {
	forRegisters(t, always, func(t *rapid.T, c registerCase) string { return c.judge(t, c.r.byZones()) }, "valid", "invalid")
}

func TestStaleReads(t *testing.T) {
	forRegisters(t, sometimes, func(t *rapid.T, c registerCase) string {
		if op, found := c.r.firstStale(); found {
			return c.judge(t, decision{outcome: illegal, suspects: []int{op}})
		}
		return "undecided"
	}, "invalid")
}

func TestRevisions(t *testing.T) {
	forRegisters(t, sometimes, func(t *rapid.T, c registerCase) string {
		p := c.problem()
		if order := c.byRevision(p); order != nil && p.verify(order) {
			return c.judge(t, decision{outcome: legal, order: order})
		}
		return "undecided"
	}, "valid", "undecided")
}

func TestWindows(t *testing.T) {
	forRegisters(t, sometimes, func(t *rapid.T, c registerCase) string {
		narrowWindows(t)
		refute := []refuter{nil, c.r.refuteWindow}[uniform(t, 2)]
		d := c.r.byWindows(freely(), refute)
		if d.outcome == undecided {
			t.Fatal("undecided with no limit")
		}
		return c.judge(t, d)
	}, "valid", "invalid")
}

func TestEvidenceNeverRefutesAValidHistory(t *testing.T) {
	forRegisters(t, sometimes, func(t *rapid.T, c registerCase) string {
		chosen := slices.DeleteFunc(c.r.certainBetween(0, len(c.ops)), func(int) bool { return uniform(t, 2) == 0 })
		if c.r.refutes(freely(), chosen, unlimited) {
			return c.judge(t, decision{outcome: illegal})
		}
		return "undecided"
	}, "invalid", "undecided")
}

func TestGivingUpIsNeverAVerdict(t *testing.T) {
	forRegisters(t, sometimes, func(t *rapid.T, c registerCase) string {
		narrowWindows(t)
		return c.judge(t, c.r.byWindows(&effort{context.Background(), int64(uniform(t, 150))}, c.r.refuteWindow))
	}, "valid", "invalid", "undecided")
}

func TestExplanationsAreTrue(t *testing.T) {
	forRegisters(t, sometimes, func(t *rapid.T, c registerCase) string {
		if c.decide(freely()); c.outcome != illegal {
			return "valid"
		}
		x := c.explainRegister(freely())
		var shown []registerOp
		for _, op := range x.shown {
			shown = append(shown, *c.ops[op])
		}
		if plainly(*c.model, shown) {
			t.Fatalf("the operations shown are linearizable: %+v", shown)
		}
		c.checkAlternatives(t, x.culprit)
		return "invalid"
	}, "invalid")
}

// checkAlternatives fails if a read could have returned a value that the explanation rules out.
func (c registerCase) checkAlternatives(t *rapid.T, culprit int) {
	if !c.isRead(c.ops[culprit]) {
		return
	}
	listed := c.register.couldHaveFound(freely(), culprit)
	var mended []registerOp
	for _, op := range c.ops {
		mended = append(mended, *op)
	}
	for v, state := range c.states {
		if mended[culprit].Output.Value = state; !slices.Contains(listed, value(v)) && plainly(*c.model, mended) {
			t.Fatalf("operation %d could have returned %d", culprit, state)
		}
	}
}

func agrees[S comparable, I any, O comparable](t *testing.T, model sequential.Model[S, I, O], draw func(*rapid.T) []Operation[I, O]) {
	counts := tally{}
	rapid.Check(t, func(t *rapid.T) {
		narrowWindows(t)
		ops := draw(t)
		if uniform(t, 4) > 0 {
			ops = withoutRevisions(ops)
		}
		want := checker.Violation
		if !slices.ContainsFunc(ops, func(op Operation[I, O]) bool { return op.Outcome == Completed }) {
			want = checker.Unknown
		} else if plainly(model, ops) {
			want = checker.OK
		}
		got := Check(t.Context(), model, ops, checker.Limits{})
		if got.Verdict != want || want == checker.Violation && len(got.Trace) == 0 {
			t.Fatalf("got %+v, want %s", got, want)
		}
		if counts[string(want)]++; counts[string(want)]%50 == 0 {
			if err := report.Page(io.Discard, "", got); err != nil {
				t.Fatal(err)
			}
		}
	})
	counts.need(t, "ok", "violation")
}

func TestCheckAgreesWithPlainPorcupine(t *testing.T) {
	t.Run("register", func(t *testing.T) {
		agrees(t, sequential.Register(0), func(t *rapid.T) []registerOp { return drawRegister(t, sometimes(t)) })
	})
	t.Run("a model with only Apply", func(t *testing.T) {
		bare := sequential.Model[int, input, output]{Apply: sequential.Register(0).Apply}
		agrees(t, bare, func(t *rapid.T) []registerOp { return drawRegister(t, sometimes(t)) })
	})
	t.Run("mutex", func(t *testing.T) {
		agrees(t, sequential.Mutex(), func(t *rapid.T) []Operation[sequential.MutexInput, sequential.Refusal] {
			return drawHistory(t, sequential.Mutex(), func(lock sequential.Lock) sequential.MutexInput {
				return sequential.MutexInput(bool(lock) == (uniform(t, 5) == 0))
			})
		})
	})
	t.Run("kv", func(t *testing.T) {
		agrees(t, sequential.KeyValue(), func(t *rapid.T) []Operation[sequential.KeyValueInput, string] {
			appends := 0
			return drawHistory(t, sequential.KeyValue(), func(state string) sequential.KeyValueInput {
				text := strconv.Itoa(uniform(t, 3))
				if appends < 5 && uniform(t, 3) == 0 { // plain Porcupine tries all their orders
					appends++
					return sequential.Append(text)
				}
				swaps := []sequential.KeyValueInput{sequential.Swap(state, text), sequential.Swap(text, "")}
				return []sequential.KeyValueInput{sequential.Get(), sequential.Get(), sequential.Put(text), swaps[uniform(t, 2)]}[uniform(t, 4)]
			})
		})
	})
}
