// Package workload makes histories of busy clients on one register, for tests and benchmarks.
// It shares no code with the checkers: a history is valid because it comes from a simulated run.
package workload

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
)

// Shape describes a history. Half of its operations are reads.
type Shape struct {
	Operations, Clients int
	Values              int     // how many different values are written, or 0 for a new one each time
	CompareAndSet       bool    // half of the updates are compare-and-set
	InDoubt             float64 // the share of updates that time out; half of those take effect, some much later
	Spread              float64 // the standard deviation of the logarithm of each delay
	Flaw                Flaw
	Seed                uint64
}

// Flaw is what is wrong with a history, nine tenths of the way through.
type Flaw string

// The flaws.
const (
	Valid Flaw = ""
	// Stale is a read of an overwritten value. It is one of the usual values unless those are
	// unique or some updates are in doubt. Then it is one that was written once, long before.
	Stale Flaw = "stale"
	// Inversion is a read of a new value followed by a read of the old one, during one slow write.
	// Either read alone is possible. It uses the usual values under the same condition.
	Inversion Flaw = "inversion"
)

// Operation is a call. Values count from 1, and 0 is nil.
type Operation struct {
	Client       int
	F            string // read, write or cas
	From, Value  int
	Type         string // ok, fail or info
	Call, Return int64
	Revision     uint64
	effect       int64 // when it takes effect
}

const (
	meanDelay = 1e6
	never     = math.MaxInt64
)

// Generate returns the operations in the order of their calls.
func (s Shape) Generate() []Operation {
	random := rand.New(rand.NewPCG(s.Seed, 1))
	ops := s.schedule(random)
	rare := s.Operations + 1 // a value that nothing else writes
	if s.Flaw == Stale && !s.reusesValues() {
		i := len(ops)/10 + slices.IndexFunc(ops[len(ops)/10:], func(op Operation) bool { return op.F == "write" && op.Type == "ok" })
		ops[i].Value = rare
	}
	s.run(ops, random)
	late := len(ops) * 9 / 10
	switch {
	case s.Flaw == Stale && s.reusesValues():
		s.readOverwritten(ops, late)
	case s.Flaw == Stale:
		ops[late+slices.IndexFunc(ops[late:], func(op Operation) bool { return op.F == "read" })].Value = rare
	case s.Flaw == Inversion && s.reusesValues():
		return s.invert(ops, late, 1, 2)
	case s.Flaw == Inversion:
		return s.invert(ops, late, rare, rare+1)
	}
	return ops
}

func (s Shape) reusesValues() bool { return s.Values > 0 && s.InDoubt == 0 }

// schedule has each client call again as soon as it has its answer.
func (s Shape) schedule(random *rand.Rand) []Operation {
	delay := func() int64 { return 1 + int64(meanDelay*math.Exp(s.Spread*random.NormFloat64())) }
	ops, free := make([]Operation, s.Operations), make([]int64, s.Clients)
	for i := range ops {
		client := slices.Index(free, slices.Min(free))
		op := Operation{Client: client, F: "read", Type: "ok", Call: free[client]}
		op.effect = op.Call + delay()
		op.Return = op.effect + delay()
		if random.IntN(2) == 0 {
			s.makeUpdate(&op, i, random)
		}
		ops[i], free[client] = op, op.Return+1+random.Int64N(meanDelay/100)
	}
	return ops
}

func (s Shape) makeUpdate(op *Operation, number int, random *rand.Rand) {
	op.F, op.Value = "write", number+1
	if s.Values > 0 {
		op.Value = 1 + random.IntN(s.Values)
	}
	if s.CompareAndSet && random.IntN(2) == 0 {
		op.F = "cas"
	}
	if random.Float64() < s.InDoubt {
		op.Type = "info"
		op.effect = []int64{op.effect, op.effect + random.Int64N(1000*meanDelay), never, never}[random.IntN(4)]
	}
}

// run applies the operations to a register. Half of the compare-and-sets know its value.
func (s Shape) run(ops []Operation, random *rand.Rand) {
	byEffect := make([]*Operation, len(ops))
	for i := range ops {
		byEffect[i] = &ops[i]
	}
	slices.SortStableFunc(byEffect, func(a, b *Operation) int { return cmp.Compare(a.effect, b.effect) })
	value, revision := 0, uint64(0)
	for _, op := range byEffect {
		if op.From = value; op.F == "cas" && (random.IntN(2) == 0 || op.effect == never) {
			op.From = 1 + random.IntN(cmp.Or(s.Values, op.Value))
		}
		switch {
		case op.F == "read":
			op.Value, op.Revision = value, revision
		case op.From == value && op.effect != never:
			revision++
			value, op.Revision = op.Value, revision
		case op.Type == "ok":
			op.Type = "fail"
		}
	}
}

// readOverwritten makes the first read that it can return a value whose every write either
// began after the read or was over before another, finished write began.
func (s Shape) readOverwritten(ops []Operation, from int) {
	for i := from; i < len(ops); i++ {
		if ops[i].F != "read" {
			continue
		}
		overwritten, lastReturns := int64(-1), make([]int64, s.Values+1)
		for _, op := range ops {
			if op.F != "read" && op.Type == "ok" && op.Call <= ops[i].Return {
				lastReturns[op.Value] = max(lastReturns[op.Value], op.Return)
				if op.Return < ops[i].Call {
					overwritten = op.Call
				}
			}
		}
		if v := slices.IndexFunc(lastReturns[1:], func(last int64) bool { return last < overwritten }); v >= 0 {
			ops[i].Value = v + 1
			return
		}
	}
	panic("workload: every value is possible for every late read")
}

// invert stops time before an operation, so that all open ones stay open, and inserts the flaw.
// It waits for a moment at which no update of the two values is open.
func (s Shape) invert(ops []Operation, at, older, newer int) []Operation {
	for slices.ContainsFunc(ops[:at], func(op Operation) bool {
		return op.Return >= ops[at].Call && op.F != "read" && op.Type != "fail" && (op.Value == older || op.Value == newer)
	}) {
		at++
	}
	const pause = 8
	t := ops[at].Call
	for i := range ops {
		if ops[i].Return >= t {
			ops[i].Return += pause
		}
		if i >= at {
			ops[i].Call += pause
		}
	}
	return slices.Insert(ops, at,
		Operation{Client: s.Clients, F: "write", Value: older, Type: "ok", Call: t, Return: t + 1},
		Operation{Client: s.Clients, F: "write", Value: newer, Type: "ok", Call: t + 2, Return: t + 7},
		Operation{Client: s.Clients + 1, F: "read", Value: newer, Type: "ok", Call: t + 3, Return: t + 4},
		Operation{Client: s.Clients + 1, F: "read", Value: older, Type: "ok", Call: t + 5, Return: t + 6})
}

// WriteEDN writes the operations as Jepsen's history.edn.
func WriteEDN(w io.Writer, ops []Operation) error {
	type event struct {
		time int64
		end  int // an invocation goes first among equals
		op   *Operation
	}
	events := make([]event, 0, 2*len(ops))
	for i := range ops {
		events = append(events, event{ops[i].Call, 0, &ops[i]}, event{ops[i].Return, 1, &ops[i]})
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Or(cmp.Compare(a.time, b.time), a.end-b.end) })
	out := bufio.NewWriter(w)
	for i, e := range events {
		kind, value := []string{"invoke", e.op.Type}[e.end], edn(e.op.Value)
		if e.op.F == "cas" {
			value = "[" + edn(e.op.From) + " " + value + "]"
		} else if e.op.F == "read" && e.end == 0 {
			value = "nil"
		}
		fmt.Fprintf(out, "{:index %d, :time %d, :type :%s, :process %d, :f :%s, :value %s}\n", i, e.time, kind, e.op.Client, e.op.F, value)
	}
	return out.Flush()
}

func edn(value int) string {
	if value == 0 {
		return "nil"
	}
	return fmt.Sprint(value)
}
