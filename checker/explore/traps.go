package explore

import (
	"context"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

// trapFinder finds the traps of one rule at a time, by Tarjan's algorithm. Under strong fairness a
// component may hide a trap once some states are taken out, so it is searched again without them.
type trapFinder struct {
	*graph
	ctx     context.Context
	aborted bool

	// part numbers disjoint sets of states: those still to be searched, and traps. It is outside for
	// every other state.
	part  []uint32
	parts uint32
	traps map[uint32]bool
	queue [][]uint32 // parts to search again

	visits []visit
	count  uint32
	open   []uint32 // visited states that are in no component yet
	frames []frame
}

const (
	outside   = 0
	firstPart = 1
)

// visit holds a state's order in the depth-first search, from 1, and the lowest order that it reaches.
type visit struct{ order, low uint32 }

type frame struct{ state, next uint32 }

func newTrapFinder(ctx context.Context, g *graph) *trapFinder {
	return &trapFinder{graph: g, ctx: ctx, part: make([]uint32, len(g.places)), visits: make([]visit, len(g.places))}
}

// find reports whether a rule, given as a bit, has traps that a run with an open obligation reaches.
func (f *trapFinder) find(rule uint32) bool {
	f.parts, f.count, f.traps = firstPart, 0, map[uint32]bool{}
	clear(f.visits)
	for state := range f.places {
		f.part[state] = outside
		if f.places[state].discharged&rule == 0 {
			f.part[state] = firstPart
		}
	}
	// Going from the last level to the first keeps each search short and its memory close together.
	for state := len(f.places) - 1; state >= 0; state-- {
		if f.places[state].raised&rule != 0 {
			f.searchFrom(uint32(state))
		}
	}
	for len(f.queue) > 0 {
		states := f.queue[0]
		f.queue, f.count = f.queue[1:], 0
		for _, state := range states {
			f.searchFrom(state)
		}
	}
	return len(f.traps) > 0 && !f.aborted
}

// searchFrom judges every component that a state reaches within its part.
func (f *trapFinder) searchFrom(root uint32) {
	if f.visits[root].order != 0 || f.aborted {
		return
	}
	part := f.part[root]
	f.enter(root)
	for len(f.frames) > 0 {
		if f.count%4096 == 0 && f.ctx.Err() != nil {
			f.aborted = true
			return
		}
		if next, found := f.nextUnvisited(part); found {
			f.enter(next)
		} else {
			f.leave()
		}
	}
}

func (f *trapFinder) enter(state uint32) {
	f.count++
	f.visits[state] = visit{f.count, f.count}
	f.open = append(f.open, state)
	f.frames = append(f.frames, frame{state: state})
}

// nextUnvisited goes on through the steps of the latest frame. A state whose component is complete
// has left the part, so any other visited state is still open.
func (f *trapFinder) nextUnvisited(part uint32) (uint32, bool) {
	top := &f.frames[len(f.frames)-1]
	targets, _ := f.steps(top.state)
	for ; int(top.next) < len(targets); top.next++ {
		target := targets[top.next]
		if f.part[target] != part {
			continue
		}
		if f.visits[target].order == 0 {
			return target, true // looked at again on return, for its low
		}
		f.visits[top.state].low = min(f.visits[top.state].low, f.visits[target].low)
	}
	return 0, false
}

func (f *trapFinder) leave() {
	state := f.frames[len(f.frames)-1].state
	f.frames = f.frames[:len(f.frames)-1]
	if f.visits[state].low != f.visits[state].order {
		return
	}
	start := len(f.open) - 1
	for f.open[start] != state {
		start--
	}
	f.judge(f.open[start:])
	f.open = f.open[:start]
}

// judge marks a component as a trap, discards it, or queues what is left of it.
func (f *trapFinder) judge(component []uint32) {
	if _, classes := f.steps(component[0]); len(component) == 1 && slices.ContainsFunc(classes, isFair) {
		f.part[component[0]] = outside
		return
	}
	f.parts++
	for _, state := range component {
		f.part[state] = f.parts
	}
	starved, hopeless := f.starved(component)
	if len(starved) == 0 && !hopeless {
		f.traps[f.parts] = true
		return
	}
	var rest []uint32
	for _, state := range component {
		if _, classes := f.steps(state); hopeless || slices.ContainsFunc(classes, func(c class) bool { return starved[c] }) {
			f.part[state] = outside
		} else {
			rest, f.visits[state] = append(rest, state), visit{}
		}
	}
	f.queue = append(f.queue, rest)
}

// starved returns the strongly fair classes that a component enables but that all lead out of it.
// It is hopeless if a fair class that leads out is enabled in every one of its states.
func (f *trapFinder) starved(component []uint32) (starved map[class]bool, hopeless bool) {
	enabledIn, taken := map[class]int{}, map[class]bool{}
	for _, state := range component {
		targets, classes := f.steps(state)
		for i, c := range classes {
			if isFair(c) && !slices.Contains(classes[:i], c) {
				enabledIn[c]++
			}
			if f.part[targets[i]] == f.part[state] {
				taken[c] = true
			}
		}
	}
	starved = map[class]bool{}
	for c, states := range enabledIn {
		switch {
		case taken[c]:
		case states == len(component):
			return nil, true
		case f.fairness[c] == model.Strong:
			starved[c] = true
		}
	}
	return starved, false
}

func isFair(c class) bool { return c != unfair }
