package histories

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"slices"
)

// merge delivers the steps of all files in the order of their logical clocks.
func (r *run) merge(sources []*source, deliver func(Position, Step)) error {
	var waiting []*source // latest first
	enqueue := func(s *source) error {
		more, err := r.advance(s)
		if more {
			i, _ := slices.BinarySearchFunc(waiting, s, laterFirst)
			waiting = slices.Insert(waiting, i, s)
		}
		return err
	}
	for _, s := range sources {
		if err := enqueue(s); err != nil {
			return err
		}
	}
	r.Hosts = hostsOf(waiting)
	for len(waiting) > 0 {
		s := waiting[len(waiting)-1]
		waiting = waiting[:len(waiting)-1]
		if r.isNew(s) {
			if r.Steps++; deliver != nil {
				deliver(s.at(), s.head.step)
			}
		}
		if err := enqueue(s); err != nil {
			return err
		}
	}
	return nil
}

func hostsOf(sources []*source) (hosts []string) {
	for _, s := range sources {
		if host := s.header.TimeOfDay; host != "" {
			hosts = append(hosts, host)
		}
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

func laterFirst(a, b *source) int {
	return cmp.Or(cmp.Compare(b.head.lamport, a.head.lamport), cmp.Compare(b.name, a.name))
}

func (s *source) checkStep() error {
	if err := s.head.checkStep(); err != nil {
		return err
	}
	if s.head.lamport < s.lamport {
		return fmt.Errorf("the logical clock goes back, from %d to %d", s.lamport, s.head.lamport)
	}
	s.lamport = s.head.lamport
	return nil
}

// sequences holds the number of each incarnation's latest step.
type sequences map[life]uint64

// isNew notes any gap before a file's latest step, and reports whether the step is no repeat.
func (r *run) isNew(s *source) bool {
	e := &s.head
	if due := r.numbers[e.life] + 1; e.sequence != due {
		r.gap(s.at(), "node %s, incarnation %d, has step %d where step %d is due", e.node, e.incarnation, e.sequence, due)
	}
	r.numbers[e.life] = e.sequence
	if e.group == "" {
		return true
	}
	log := r.logs[e.group]
	if log == nil {
		log = &groupLog{}
		r.logs[e.group] = log
	}
	isNew, flaw := log.add(logged{e.entry, digest(e.step)})
	if flaw == diverges && len(r.Gaps) == 0 {
		r.Diverged = new(s.at())
	}
	if flaw != "" {
		r.gap(s.at(), "entry %d of group %s %s", e.index, e.group, flaw)
	}
	return isNew
}

// groupLog holds a group's latest replicated steps in order, to compare repeats with them.
type groupLog struct {
	recent  []logged
	trimmed bool
}

type logged struct {
	entry
	digest uint64
}

const (
	remembered = 16 << 10
	diverges   = "has another step here than on an earlier replica"
)

func (l *groupLog) add(step logged) (isNew bool, flaw string) {
	if n := len(l.recent); n == 0 || inLogOrder(l.recent[n-1], step) < 0 {
		if n == 2*remembered {
			l.recent, l.trimmed = slices.Delete(l.recent, 0, remembered), true
		}
		l.recent = append(l.recent, step)
		return true, ""
	}
	switch i, found := slices.BinarySearchFunc(l.recent, step, inLogOrder); {
	case found && l.recent[i].digest != step.digest:
		return false, diverges
	case !found && (i > 0 || !l.trimmed):
		return false, "first appears after later entries"
	}
	return false, ""
}

func inLogOrder(a, b logged) int {
	return cmp.Or(cmp.Compare(a.index, b.index), cmp.Compare(a.part, b.part))
}

var digestSeed = maphash.MakeSeed()

// digest is the same for steps that differ only in the order of their arguments.
func digest(step Step) uint64 {
	sum := maphash.Comparable(digestSeed, [...]string{step.Spec, step.Instance, step.Action})
	for _, arg := range step.Args {
		sum += maphash.Comparable(digestSeed, arg)
	}
	return sum
}
