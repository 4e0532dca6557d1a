package model

// Successors collects the states that moves lead to. One goroutine reuses it for many states, so
// that taking a step allocates nothing.
type Successors[S any] struct {
	// Move is the position in Machine.Moves of the move being expanded. The engine sets it.
	Move uint32
	// Breaches lists the successors whose step broke a rule.
	Breaches []Breach

	states []S // longer than count, with room for a draft
	ways   []Way
	count  int
	keyed  bool
	step   Step
}

// Way says which step led to a successor.
type Way struct{ Move, Index uint32 }

// Breach is a rule that was broken by a step itself, rather than by the state after it.
type Breach struct {
	Successor int
	Rule      string
	Reason    string
}

// NewSuccessors returns an empty collection for the machine's states.
func (m *Machine[S]) NewSuccessors() *Successors[S] {
	return &Successors[S]{states: make([]S, 16), ways: make([]Way, 16), keyed: m.keyed}
}

// Len returns the number of successors.
func (o *Successors[S]) Len() int { return o.count }

// States returns the successors in the order in which they were added.
func (o *Successors[S]) States() []S { return o.states[:o.count] }

// Ways returns the step that led to each successor.
func (o *Successors[S]) Ways() []Way { return o.ways[:o.count] }

// Reset empties the collection.
func (o *Successors[S]) Reset() {
	o.count, o.Breaches, o.step = 0, o.Breaches[:0], Step{shapes: o.step.shapes}
}

// Add adds a successor that a hand-built move has made.
func (o *Successors[S]) Add(next *S, index int) {
	o.states[o.count] = *next
	o.keep(index)
}

// Break says that the step to the latest successor broke a rule.
func (o *Successors[S]) Break(rule, reason string) {
	o.Breaches = append(o.Breaches, Breach{o.count - 1, rule, reason})
}

// draft returns a copy of from for an action to change.
func (o *Successors[S]) draft(from *S) *S {
	next := &o.states[o.count]
	*next = *from
	if o.keyed {
		o.unshare()
	}
	return next
}

func (o *Successors[S]) unshare() {
	next := &o.states[o.count]
	*next = any(next).(Keyed[S]).Clone()
}

// settle keeps the draft unless a guard refused it.
func (o *Successors[S]) settle(index int) {
	if o.step.refused {
		o.step.refused = false
		return
	}
	o.keep(index)
}

func (o *Successors[S]) keep(index int) {
	o.ways[o.count] = Way{o.Move, uint32(index)}
	o.count++
	if o.count == len(o.states) {
		o.states = append(o.states, make([]S, o.count)...)
		o.ways = append(o.ways, make([]Way, o.count)...)
	}
	if o.step.broken != "" {
		o.Break(o.step.broken, "")
		o.step.broken = ""
	}
}
