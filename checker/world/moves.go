package world

import (
	"slices"
	"sync"

	"github.com/handoff-protocols/handoff/model"
)

// event is one step of the whole world.
type event struct {
	first    *outcome // nil if a message is lost
	crash    *outcome // comes before first's messages are sent, if not nil
	arrives  packet   // leaves the network
	strays   packet   // leaves its link: it is overtaken, or is the copy of the one that arrives
	fault    int      // a budget that is spent along with faults, or noBudget
	identity uint32   // for fairness
}

// events lists some of the events that a state allows, in the same order in every run.
type events func(s *state, visit func(event))

func (e *explorer[M]) moves() []model.Move[state] {
	return []model.Move[state]{
		e.move("step", model.Weak, e.own(Must)),
		e.move("delivery", model.Weak, e.deliveries),
		e.move("choice", model.Unfair, e.own(May)),
		e.move("time-out", model.Strong, e.when(e.quiet, e.own(Timer))),
		e.move("fault", model.Unfair, e.faults),
	}
}

func (e *explorer[M]) move(name string, fairness model.Fairness, list events) model.Move[state] {
	expansions := sync.Pool{New: func() any {
		x := &expansion{indexer: indexer{fair: fairness != model.Unfair}}
		x.visit = func(ev event) { e.take(x.from, ev, x.next(ev), x.out) }
		return x
	}}
	return model.Move[state]{
		About:    model.About{Name: name, Fairness: fairness},
		Optional: true,
		Expand: func(from *state, out *model.Successors[state]) {
			x := expansions.Get().(*expansion)
			x.from, x.out, x.position = from, out, 0
			list(from, x.visit)
			expansions.Put(x)
		},
		Identity: func(_ *state, index int) uint64 { return uint64(index >> 8) },
		Describe: func(from *state, wanted int) (step model.Description) {
			indices := indexer{fair: fairness != model.Unfair}
			list(from, func(ev event) {
				if indices.next(ev) == wanted {
					step = e.describe(ev)
				}
			})
			return step
		},
	}
}

// expansion takes each event that it visits. It is kept for reuse, so that a step allocates nothing.
type expansion struct {
	indexer
	from  *state
	out   *model.Successors[state]
	visit func(event)
}

// indexer numbers a fair move's ways by what fairness knows them by, and any other's by position.
type indexer struct {
	fair     bool
	position int
}

func (x *indexer) next(ev event) int {
	if x.position++; x.fair {
		return int(ev.identity)<<8 | x.position&0xff
	}
	return x.position
}

// own lists the parties' steps of one kind.
func (e *explorer[M]) own(kind Kind) events {
	return func(s *state, visit func(event)) {
		for party := range e.world.Parties {
			for _, o := range e.stepsOf(party, s.parties[party]) {
				if o.kind == kind || o.kind == Prompt && kind == Must {
					visit(event{first: o, fault: noBudget, identity: o.identity})
				}
			}
		}
	}
}

func (e *explorer[M]) when(holds func(*state) bool, list events) events {
	return func(s *state, visit func(event)) {
		if holds(s) {
			list(s, visit)
		}
	}
}

// deliveries lists the arrival of the first message of each lane.
func (e *explorer[M]) deliveries(s *state, visit func(event)) {
	for i, p := range s.inFlight() {
		if i == 0 || e.lane(p) != e.lane(s.flight[i-1]) {
			visit(event{first: e.delivery(s, p), arrives: p, fault: noBudget, identity: uint32(p)})
		}
	}
}

// overtakings lists the arrival of the second message of each link, with the first going astray.
func (e *explorer[M]) overtakings(s *state, visit func(event)) {
	e.deliveries(s, func(ev event) {
		if second := slices.Index(s.flight[:], ev.arrives) + 1; second < len(s.inFlight()) && e.lane(s.flight[second]) == e.lane(ev.arrives) {
			visit(event{first: e.delivery(s, s.flight[second]), arrives: s.flight[second], strays: ev.arrives})
		}
	})
}

// ordinary lists what happens without a fault, except for time-outs.
func (e *explorer[M]) ordinary(s *state, visit func(event)) {
	e.own(Must)(s, visit)
	e.own(May)(s, visit)
	e.deliveries(s, visit)
}

// quiet reports whether nothing must happen but a time-out.
func (e *explorer[M]) quiet(s *state) bool {
	quiet := s.flight[0] == 0
	if quiet {
		e.own(Must)(s, func(ev event) { quiet = quiet && !s.affords(ev.first.budget) })
	}
	return quiet
}

func (e *explorer[M]) faults(s *state, visit func(event)) {
	if !s.affords(faults) || !s.affords(total) {
		return
	}
	as := func(budget int, list events) {
		if s.affords(budget) {
			list(s, func(ev event) {
				ev.fault = budget
				visit(ev)
			})
		}
	}
	as(losses, e.losses)
	as(duplicates, e.duplicates)
	as(reorders, e.overtakings)
	as(stalls, e.stalls)
	as(faults, e.own(Fault))
	as(crashes, e.own(Crash))
	as(crashes, e.interruptions)
	if !e.quiet(s) {
		as(timeouts, e.own(Timer))
	}
}

func (e *explorer[M]) losses(s *state, visit func(event)) {
	e.deliveries(s, func(ev event) { visit(event{arrives: ev.arrives}) })
}

func (e *explorer[M]) duplicates(s *state, visit func(event)) {
	e.deliveries(s, func(ev event) { visit(event{first: ev.first, arrives: ev.arrives, strays: ev.arrives}) })
}

func (e *explorer[M]) stalls(s *state, visit func(event)) {
	e.ordinary(s, func(ev event) {
		for _, stalled := range ev.first.stalled {
			visit(event{first: stalled, arrives: ev.arrives})
		}
	})
}

// interruptions lists each crash that could come before a step's messages are sent, or before one
// of its Prompt steps.
func (e *explorer[M]) interruptions(s *state, visit func(event)) {
	interrupt := func(ev event) {
		for _, o := range e.stepsOf(ev.first.party, ev.first.next) {
			if o.kind == Crash {
				visit(event{first: ev.first, arrives: ev.arrives, crash: o})
			}
		}
	}
	e.stalls(s, interrupt)
	e.ordinary(s, func(ev event) {
		if len(ev.first.sent) > 0 {
			interrupt(ev)
		}
	})
}

// take adds the state after an event, if the budgets allow it.
func (e *explorer[M]) take(from *state, ev event, index int, out *model.Successors[state]) {
	next := *from
	if !next.pay(ev) {
		return
	}
	if ev.arrives != 0 {
		next.remove(ev.arrives)
	}
	if ev.fault == reorders {
		next.remove(ev.strays)
	}
	if ev.strays != 0 {
		e.send(&next, ev.strays|astray)
	}
	var rule, reason string
	if ev.first != nil {
		rule, reason = e.apply(&next, ev.first, ev.crash == nil)
	}
	if ev.crash != nil && rule == "" {
		rule, reason = e.apply(&next, ev.crash, true)
	}
	out.Add(&next, index)
	if rule != "" {
		out.Break(rule, reason)
	}
}

// apply lets one party take a step, and returns the rule that this breaks, if any.
func (e *explorer[M]) apply(s *state, o *outcome, sends bool) (rule, reason string) {
	s.parties[o.party] = o.next
	for _, script := range o.scripts {
		ruling := e.instances[script.instance].follow(s.instances[script.instance], script)
		s.instances[script.instance] = ruling.next
		if ruling.rejection != nil {
			return ruling.rejection.Rule, ruling.rejection.Reason
		}
	}
	if sends {
		for _, p := range o.sent {
			e.send(s, p)
		}
	}
	return o.rule, o.reason
}
