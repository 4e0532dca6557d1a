package model

// Successors collects the states that moves lead to. One goroutine reuses it for many states, so
// that taking a step allocates nothing. The zero value is empty.
type Successors[S any] struct {
	step Step

	// Move is the position in Machine.Moves of the move being expanded. The engine sets it.
	Move uint32
	// OnRefusal, if set, is told the guard that refused each step that is not taken.
	OnRefusal func(guard string)

	states []S
	ways   []Way
	_      [128]byte // keeps another goroutine's collection off these cache lines
}

// Way says which step led to a successor.
type Way struct{ Move, Index uint32 }

// Breach is a rule that was broken by a step itself, rather than by the state after it.
type Breach struct {
	Successor int
	Rule      string
	Reason    string
}

// Len returns the number of successors.
func (o *Successors[S]) Len() int { return o.step.successor }

// States returns the successors in the order in which they were added.
func (o *Successors[S]) States() []S { return o.states[:o.Len()] }

// Ways returns the step that led to each successor.
func (o *Successors[S]) Ways() []Way { return o.ways[:o.Len()] }

// Breaches lists the successors whose step broke a rule.
func (o *Successors[S]) Breaches() []Breach { return o.step.breaches }

// Reset empties the collection.
func (o *Successors[S]) Reset() { o.step = Step{shapes: o.step.shapes} }

// Add adds a successor that a hand-built move has made.
func (o *Successors[S]) Add(next *S, index int) {
	o.draft(next)
	o.settle(index)
}

// Break says that the step to the latest successor broke a rule.
func (o *Successors[S]) Break(rule, reason string) {
	o.step.breaches = append(o.step.breaches, Breach{o.Len() - 1, rule, reason})
}

// draft returns a copy of from for an action to change.
func (o *Successors[S]) draft(from *S) *S {
	if o.Len() == len(o.states) {
		o.grow(1)
	}
	next := &o.states[o.Len()]
	*next, o.step.refused = *from, false
	return next
}

// settle keeps the draft unless a guard refused it.
func (o *Successors[S]) settle(index int) {
	if !o.step.refused {
		o.ways[o.Len()] = Way{o.Move, uint32(index)}
		o.step.successor++
	} else if o.OnRefusal != nil {
		o.OnRefusal(o.step.refusal)
	}
}

func (o *Successors[S]) grow(room int) {
	o.states = append(o.states, make([]S, o.Len()+room)...)
	o.ways = append(o.ways, make([]Way, o.Len()+room)...)
}

// tryEach tries an action with each value of a domain. It is the explorer's innermost loop, so draft
// and settle are written out for the usual case: the compiler inlines neither.
func tryEach[S, P any](from *S, o *Successors[S], do func(*S, *Step, P), domain []P) {
	if o.OnRefusal != nil || o.step.waived != nil {
		for i := range domain {
			do(o.draft(from), &o.step, domain[i])
			o.settle(i)
		}
		return
	}
	if o.Len()+len(domain) >= len(o.states) {
		o.grow(len(domain) + 1)
	}
	o.step.hasty = true
	next := &o.states[o.Len()]
	for i, param := range domain {
		*next, o.step.refused = *from, false
		if do(next, &o.step, param); !o.step.refused {
			o.ways[o.Len()] = Way{o.Move, uint32(i)}
			o.step.successor++
			next = &o.states[o.Len()]
		}
	}
	o.step.hasty = false
}
