package sim

import (
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/impl/api"
)

// fault is a step that is in force.
type fault struct {
	Step
	targets []*process
}

// begin takes a step whose time has come.
func (w *world) begin(step Step) {
	if step.On != "" {
		w.waiting = append(w.waiting, step)
	} else {
		w.take(step, w.choose(step))
	}
}

// choose returns the targets of a step.
func (w *world) choose(step Step) []*process {
	group := w.present(step.Group)
	leader := slices.IndexFunc(group, func(p *process) bool { return p.base != nil && p.base.Leading })
	switch {
	case step.Seat == All || len(group) == 0:
		return group
	case step.Seat == Leader:
		return []*process{group[max(leader, 0)]}
	default:
		return []*process{group[(step.Seat-1)%len(group)]}
	}
}

// present returns the processes of a group that may yet run, and have not been removed.
func (w *world) present(group string) []*process {
	return slices.DeleteFunc(slices.Clone(w.processes), func(p *process) bool {
		return !p.isMember() && p.program == nil || p.gone || !p.in(group) || w.removed(p.name)
	})
}

func (p *process) in(group string) bool {
	return group == Everyone || p.isMember() && group == p.self.Group || !p.isMember() && group == Clients
}

func (p *process) isMember() bool { return p.disk != nil }

// take may be called in the middle of a turn, so it leaves all but changes of state for later.
func (w *world) take(step Step, targets []*process) {
	if _, isWork := orders[step.Do]; isWork {
		w.work(step, targets)
		return
	}
	f := &fault{Step: step}
	for _, p := range targets {
		if p.suffer(step) {
			f.targets = append(f.targets, p)
		}
	}
	if len(f.targets) == 0 {
		return
	}
	w.Faults[step.Do]++
	w.tell("%v", f)
	w.faults = append(w.faults, f)
	w.at(w.now+step.For.Duration(), func() {
		if !w.healed {
			w.lift(f, func(*process) bool { return true })
		}
	})
}

// suffer begins a fault in one process, and reports whether it applies there.
func (p *process) suffer(step Step) bool {
	switch step.Do {
	case Pause:
		p.pauses++
		p.reschedule()
	case Drift:
		p.setDrift(step.Amount)
	case Stall:
		p.setDrift(-990)
	case Reset:
		p.reset()
	case Crash, Kill, DiskError, Resignation, Destruction:
		return p.isMember() && p.sufferAsMember(step)
	}
	return true
}

func (p *process) sufferAsMember(step Step) bool {
	switch {
	case step.Do == Resignation && p.base != nil && p.base.Leading:
		p.post(0, func() { p.base.Replica.Resign() })
	case step.Do == DiskError && p.base != nil:
		p.outages++
		p.disk.Fail(errDisk)
	case step.Do == Crash || step.Do == Kill:
		p.outages, p.refusing = p.outages+1, step.Do == Kill
		p.light(step.Amount)
	case step.Do == Destruction && p.world.canSpare(p) && p.world.workload.MayReplace(p.self.Member):
		p.gone, p.victim, p.refusing = true, true, false
		p.light(max(step.Amount, 0))
	default:
		return false
	}
	return true
}

// canSpare reports whether a member's group keeps a quorum without it and the other victims, whatever
// replacements are under way. They never make a group smaller than it began.
func (w *world) canSpare(p *process) bool {
	victims := 1
	for _, other := range w.processes {
		if other.in(p.self.Group) && !other.founded {
			return false
		} else if other.in(p.self.Group) && other != p && w.unhealed(other.name) {
			victims++
		}
	}
	return p.isMember() && 2*victims < w.founders(p.self.Group)
}

func (w *world) founders(group string) (count int) {
	for _, m := range w.cluster.Members {
		if m.Founder && m.Group == group {
			count++
		}
	}
	return count
}

func (p *process) destroyed() bool { return p.gone && p.victim }

// lift ends a fault for some of its targets.
func (w *world) lift(f *fault, chosen func(*process) bool) {
	f.targets = slices.DeleteFunc(f.targets, func(p *process) bool {
		if !chosen(p) && f.Do != Destruction {
			return false
		}
		p.recover(f.Do)
		return true
	})
	if len(f.targets) == 0 {
		w.faults = slices.DeleteFunc(w.faults, func(other *fault) bool { return other == f })
	}
}

func (p *process) recover(from Kind) {
	switch from {
	case Pause:
		p.pauses--
		p.reschedule()
	case Drift, Stall:
		p.setDrift(0)
	case Crash, Kill, DiskError:
		if p.outages--; p.program != nil && (p.fuse != 0 || p.disk.Err() != nil) {
			p.die()
		}
		p.revive()
	case Destruction:
		p.world.replace(p)
	}
}

// heal ends the faults of a quorum of each group, and of the clients. All others stay for ever.
//
// A partition that stays cuts its victims off from everyone. A leader that its own group can hear is
// never deposed, whoever else cannot.
func (w *world) heal() {
	w.healed, w.waiting = true, nil
	for _, f := range w.faults {
		for _, p := range f.targets {
			p.victim = p.victim || f.lasts() && w.canSpare(p)
		}
	}
	for _, f := range slices.Clone(w.faults) {
		w.lift(f, func(p *process) bool { return !p.victim || !f.lasts() })
		f.Far = ""
	}
	var left []string
	for _, f := range w.faults {
		left = append(left, fmt.Sprintf("the %s of %s", f.Do, names(f.targets)))
	}
	if len(left) == 0 {
		w.tell("all is healed")
	} else {
		w.tell("all is healed but %s", strings.Join(left, ", and "))
	}
}

func (f *fault) lasts() bool { return !f.instant() && f.Do != Stall }

func (f *fault) instant() bool { return f.Do == Reset || f.Do == Resignation }

func (f *fault) String() string {
	words := fmt.Sprintf("%s of %s", f.Do, names(f.targets))
	switch {
	case f.byChance():
		words = fmt.Sprintf("%s of %d%% of the messages of %s", f.Do, f.Amount, names(f.targets))
	case f.Do == Drift:
		words += fmt.Sprintf(" by %+.1f%%", float64(f.Amount)/10)
	}
	if f.Far != "" {
		words += " with " + strings.Replace(f.Far, api.Masters, "the masters", 1)
	}
	if !f.instant() && f.Do != Destruction {
		words += " for " + f.For.String()
	}
	return words + f.occasion()
}

func (s Step) occasion() string {
	if s.On == "" {
		return ""
	}
	return fmt.Sprintf(", on %q", s.On)
}

func names(processes []*process) string {
	all := make([]string, len(processes))
	for i, p := range processes {
		all[i] = p.name
	}
	return strings.Join(all, " ")
}
