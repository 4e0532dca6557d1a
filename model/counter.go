package model

import (
	"math"
	"strconv"
)

// Overflow is the panic of a counter or container that cannot hold what it is given. Engines
// report it as an error, with the steps that lead to it.
type Overflow string

func (o Overflow) Error() string { return "overflow: " + string(o) }

// Counter is any unsigned type that counts: an epoch, a sequence number, a number of calls. Compare
// counters with the usual operators, but change them with these functions, which never wrap.
type Counter interface {
	~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Plus returns a + b.
func Plus[C Counter](a, b C) C {
	if a+b < a {
		panic(Overflow("a counter went past the largest value of its type"))
	}
	return a + b
}

// Minus returns a - b.
func Minus[C Counter](a, b C) C {
	if b > a {
		panic(Overflow("a counter went below zero"))
	}
	return a - b
}

// Inc adds one to a counter.
func Inc[C Counter](c *C) { *c = Plus(*c, 1) }

// Dec takes one from a counter.
func Dec[C Counter](c *C) { *c = Minus(*c, 1) }

// Budget is how often something may still happen in an exploration: a crash, a write, a move. It
// keeps a spec finite without cutting states off, so liveness rules still mean something. Recorded
// runs have no budgets.
type Budget uint8

// Unlimited is a budget that is never spent.
const Unlimited Budget = math.MaxUint8

func (b Budget) String() string {
	if b == Unlimited {
		return "unlimited"
	}
	return strconv.Itoa(int(b))
}

// Spend is a guard that takes one from the budget.
func (b *Budget) Spend(t *Step) bool {
	switch {
	case t.sent != nil || *b == Unlimited:
		return true
	case *b == 0:
		if !t.refused {
			t.refused, t.refusal = true, "the budget allows it"
		}
		return false
	default:
		*b--
		return true
	}
}
