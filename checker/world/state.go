package world

import (
	"fmt"
	"math"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

// The most that one explored world may have.
const (
	maxParties   = 8
	maxInstances = 6
	maxBudgets   = 16
	maxInFlight  = 20
)

// state is the whole world, by number.
type state struct {
	parties   [maxParties]uint32
	instances [maxInstances]uint32
	flight    [maxInFlight]packet // sorted by lane, and within a lane from first to last; then zeros
	budgets   [maxBudgets]uint8
}

// packet is a message in flight: its position in the pool plus one, and whether it is astray.
type packet uint16

// astray marks a message that has left the order of its link, and may arrive at any time.
const astray packet = 1 << 15

func (s *state) inFlight() []packet {
	if end := slices.Index(s.flight[:], 0); end >= 0 {
		return s.flight[:end]
	}
	return s.flight[:]
}

// remove takes the first copy of a packet off the network.
func (s *state) remove(p packet) {
	at := slices.Index(s.flight[:], p)
	_ = slices.Delete(s.flight[:], at, at+1)
}

// lane is equal for packets that arrive in order: those of one link that are not astray.
func (e *explorer[M]) lane(p packet) uint64 {
	m := e.message(p)
	if p&astray != 0 {
		return m.rank | 1<<63
	}
	return uint64(m.from*maxParties + m.to)
}

func (e *explorer[M]) send(s *state, p packet) {
	at, lane := len(s.inFlight()), e.lane(p)
	if at == maxInFlight {
		panic(model.Overflow(fmt.Sprintf("more than %d messages are in flight", maxInFlight)))
	}
	for ; at > 0 && e.lane(s.flight[at-1]) > lane; at-- {
		s.flight[at] = s.flight[at-1]
	}
	s.flight[at] = p
}

// The positions of the world's own budgets.
const (
	noBudget = iota - 1
	losses
	duplicates
	reorders
	stalls
	timeouts
	crashes
	faults
	total
)

var ownBudgets = []string{Losses, Duplicates, Reorders, Stalls, Timeouts, Crashes, Faults, Total}

const unlimited = math.MaxUint8

func (s *state) affords(budget int) bool { return budget == noBudget || s.budgets[budget] > 0 }

// pay spends what an event costs, and reports whether the budgets allow it.
func (s *state) pay(ev event) bool {
	own := noBudget
	if ev.first != nil {
		own = ev.first.budget
	}
	if own == noBudget && ev.fault == noBudget {
		return true
	}
	if own != noBudget && (!s.spend(own) || ev.first.kind != Fault && ev.first.kind != Crash && !s.spend(total)) {
		return false
	}
	if ev.fault != noBudget && (!s.spend(ev.fault) || ev.fault != faults && !s.spend(faults) || !s.spend(total)) {
		return false
	}
	// What is left of a budget beyond its cap does not matter, and would only tell equal states apart.
	for budget, left := range s.budgets {
		if budget < faults {
			left = min(left, s.budgets[faults])
		}
		s.budgets[budget] = min(left, s.budgets[total])
	}
	return ev.crash == nil || s.spend(ev.crash.budget)
}

func (s *state) spend(budget int) bool {
	if !s.affords(budget) {
		return false
	}
	if budget != noBudget && s.budgets[budget] != unlimited {
		s.budgets[budget]--
	}
	return true
}
