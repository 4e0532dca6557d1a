package simulate

import (
	"cmp"
	"slices"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/sim"
)

// draw returns the schedule of a seed.
func (o *Options) draw(seed uint64) sim.Schedule {
	return o.schedules(seed).Example(int(rapidSeed(seed)))
}

// rapidSeed avoids zero, which rapid takes for "any".
func rapidSeed(seed uint64) uint64 { return seed + 1 }

// A schedule is a minute in rounds. rapid favours small numbers and the start of a list, so the
// steps of a round crowd together, and every list here starts with what is simplest.
const (
	rounds               = 12
	roundTime sim.Millis = 5000
)

func (o *Options) schedules(seed uint64) *rapid.Generator[sim.Schedule] {
	return rapid.Custom(func(t *rapid.T) sim.Schedule {
		s := sim.Schedule{Seed: seed, Length: rounds * roundTime}
		for round := range sim.Millis(rounds) {
			s.Steps = append(s.Steps, rapid.SliceOfN(timed(round*roundTime, drawWork), 0, 7).Draw(t, "work")...)
			s.Steps = append(s.Steps, rapid.SliceOfN(timed(round*roundTime, o.drawFaultOrStall), 0, 10).Draw(t, "faults")...)
		}
		s.Steps = append(s.Steps, rapid.SliceOfN(lastingFaults(s.Length), 0, 6).Draw(t, "lasting")...)
		for _, kind := range sim.Faults() {
			if !rapid.Bool().Draw(t, string(kind)) {
				s.Steps = slices.DeleteFunc(s.Steps, func(step sim.Step) bool { return step.Do == kind })
			}
		}
		slices.SortStableFunc(s.Steps, func(a, b sim.Step) int { return cmp.Compare(a.At, b.At) })
		s.Shape = drawShape(t)
		return s
	})
}

func oneOf[T any](t *rapid.T, choices ...T) T { return rapid.SampledFrom(choices).Draw(t, "choice") }

func drawShape(t *rapid.T) sim.Shape {
	return sim.Shape{
		Masters:         oneOf(t, 1, 3, 3, 3),
		Groups:          oneOf(t, 2, 2, 2, 2, 2, 1, 3, 3),
		Replicas:        oneOf(t, 1, 3, 3, 3, 3, 3, 2, 5),
		Shards:          oneOf(t, 1, 2, 3, 6),
		Clients:         oneOf(t, 1, 2, 3, 5),
		Keys:            oneOf(t, 2, 4, 8, 16),
		Latency:         oneOf[sim.Millis](t, 1, 4, 15, 50),
		SyncTime:        oneOf[sim.Millis](t, 0, 1, 5, 25),
		ElectionTimeout: oneOf[sim.Millis](t, 0, 2000, 2000, 3000),
		LogEntries:      oneOf(t, 0, 8, 8, 32),
		BatchBytes:      oneOf(t, 0, 32, 128, 512),
		Backlog:         oneOf(t, 0, 1, 2, 8),
		Window:          oneOf(t, 0, 1, 2, 4),
		Slots:           oneOf(t, 0, 1, 2, 4),
		SessionLife:     oneOf[sim.Millis](t, 0, 0, 1000, 5000),
		Silence:         oneOf[sim.Millis](t, 0, 3000, 3000, 6000),
	}
}

// timed gives steps a time early in a round, and some of them an occasion to wait for.
func timed(from sim.Millis, draw func(*rapid.T) sim.Step) *rapid.Generator[sim.Step] {
	return rapid.Custom(func(t *rapid.T) sim.Step {
		step := draw(t)
		if step.Do != sim.Stall && rapid.Bool().Draw(t, "waits") {
			step.On, step.Group, step.Seat = oneOf(t, oneOf(t, occasions...)...), "", 0
		}
		step.At = from + 4*sim.Millis(rapid.IntRange(0, 511).Draw(t, "at"))
		return step
	})
}

// occasions are the actions, and the lines of the log, at which something changes hands.
var occasions = [][]string{
	{"ProposeFence", "Fence", "SendActivate", "Activate", "StartSending", "BecomePending", "Settle", "Delete"},
	{"Run", "Propose", "Accept", "SendLaunch", "CommitUpdate", "Register", "Exit", "Open"},
	{"new members", "leading", "new members", "installed a snapshot", "sending a snapshot", "new leader", "no longer leading", "changing the group's members"},
	{"InstallSnapshot", "Take", "Enqueue", "ApplyMutation", "ProposeActivation", "Abort", "Refuse", "BeginMove"},
	{"Send", "SendOpen"},
	{"Change", "SendPull", "Save", "LearnTarget", "SendAsk", "Place", "SendReport", "Remove"},
}

func (o *Options) drawFaultOrStall(t *rapid.T) sim.Step {
	if o.Stalls && oneOf(t, false, false, false, true) {
		return sim.Step{Do: sim.Stall, Group: oneOf(t, "g1", "g2", api.Masters), For: oneOf[sim.Millis](t, 4000, 9000)}
	}
	return drawFault(t)
}

func drawWork(t *rapid.T) sim.Step {
	step := sim.Step{
		Do:     oneOf(t, sim.Calls, sim.Move, sim.Move, sim.Calls, sim.Abort, sim.Move, sim.Abort, oneOf(t, sim.Replace, sim.Drain, sim.Replace, sim.AddGroup)),
		Amount: oneOf(t, 0, 4, 12, 30),
		For:    oneOf[sim.Millis](t, 30, 150, 600, 3000),
	}
	if step.Do == sim.Replace {
		step.Group, step.Seat = oneOf(t, "", "g1", api.Masters, "g1"), oneOf(t, sim.Leader, 1, 2, 4)
	}
	return step
}

func drawFault(t *rapid.T) sim.Step {
	kinds := sim.Faults()
	step := sim.Step{
		Do:    oneOf(t, oneOf(t, kinds...), kinds[len(kinds)-1-rapid.IntRange(0, len(kinds)-1).Draw(t, "kind")]),
		Group: oneOf(t, "g1", api.Masters, "g2", oneOf(t, "g2", sim.Clients, sim.Everyone, "g3")),
		Seat:  oneOf(t, sim.Leader, sim.Leader, sim.All, oneOf(t, 1, 2, 3, 4)),
		For:   oneOf[sim.Millis](t, 20, 400, 1500, 4000, 100, 800, 2500, 12_000),
	}
	switch step.Do {
	case sim.Loss, sim.Duplication, sim.Delay:
		step.Amount = oneOf(t, 10, 25, 40, 50)
		fallthrough
	case sim.Partition, sim.Deafness, sim.Muteness:
		step.Far = oneOf(t, "", "", "", "", api.Masters, sim.Clients, "g1", "g2")
	case sim.Drift:
		step.Amount, step.For = oneOf(t, sim.MaxDrift, -sim.MaxDrift, 20, -20), 4*step.For
	case sim.Crash, sim.Kill:
		step.Amount = oneOf(t, 0, sim.BeforeSync, rapid.IntRange(1, 7).Draw(t, "fuse"), oneOf(t, sim.AfterSync, 1, 2, 3))
	case sim.Destruction:
		step.Amount = rapid.IntRange(0, 7).Draw(t, "fuse")
	}
	return step
}

// lastingFaults are still in force at the healing, so they stay if their groups can spare the targets.
func lastingFaults(length sim.Millis) *rapid.Generator[sim.Step] {
	return rapid.Custom(func(t *rapid.T) sim.Step {
		step := drawFault(t)
		step.At, step.For = length-roundTime+8*sim.Millis(rapid.IntRange(0, 511).Draw(t, "at")), 2*roundTime
		return step
	})
}
