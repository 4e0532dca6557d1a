package model

import "math"

// Overflow is the panic of a counter or container that cannot hold what it is given. Engines
// report it as an error, with the steps that lead to it.
type Overflow string

func (o Overflow) Error() string { return "overflow: " + string(o) }

// Counter is a count, an epoch or a sequence number. Compare counters with the usual operators,
// but change them through the methods, which never wrap.
type Counter uint32

// Plus returns c + n.
func (c Counter) Plus(n Counter) Counter {
	if n > math.MaxUint32-c {
		panic(Overflow("a counter went past 4,294,967,295"))
	}
	return c + n
}

// Minus returns c - n.
func (c Counter) Minus(n Counter) Counter {
	if n > c {
		panic(Overflow("a counter went below zero"))
	}
	return c - n
}

// Inc adds one.
func (c *Counter) Inc() { *c = c.Plus(1) }

// Dec subtracts one.
func (c *Counter) Dec() { *c = c.Minus(1) }

// Budget is how often something may still happen in an exploration: a crash, a write, a move. It
// keeps a spec finite without cutting states off, so liveness rules still mean something. Recorded
// runs have no budgets.
type Budget uint8

// Unlimited is a budget that is never spent.
const Unlimited Budget = math.MaxUint8

// Spend is a guard that takes one from the budget.
func (b *Budget) Spend(t *Step) bool {
	switch {
	case t.sent != nil || *b == Unlimited:
		return true
	case *b == 0:
		t.refused, t.refusal = true, "the budget allows it"
		return false
	default:
		*b--
		return true
	}
}
