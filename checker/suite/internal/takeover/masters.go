package takeover

import (
	"fmt"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/checker/suite/internal/rig"
	"github.com/handoff-protocols/handoff/checker/world"
	"github.com/handoff-protocols/handoff/impl/core"
	impl "github.com/handoff-protocols/handoff/impl/takeover"
)

// Masters are the masters' core, a driver, and an operator who creates, moves and aborts.
type Masters struct {
	config  impl.Config
	shards  []impl.ShardID
	groups  []core.GroupID
	backlog uint16

	core   *impl.Masters
	store  map[impl.ShardID]impl.Placement
	log    rig.Log[command]
	timers rig.Timers[impl.ShardID]
}

type command impl.Command

func (c command) String() string { return fmt.Sprintf("%s as the owner of %s", c.Group, c.Shard) }

func newMasters(config impl.Config, shards []impl.ShardID, groups []core.GroupID, backlog int) *Masters {
	m := &Masters{config: config, shards: shards, groups: groups, backlog: uint16(backlog), store: map[impl.ShardID]impl.Placement{}}
	m.restart(nil, new(out))
	return m
}

// Owner returns the shard map's word on who has a shard, which is nobody at first.
func (m *Masters) Owner(id impl.ShardID) core.GroupID { return m.store[id].Owner }

// Receive handles a message of takeover.
func (m *Masters) Receive(received fmt.Stringer, out *out) {
	m.drive(out, func(fx *impl.MasterEffects) { m.core.Receive(impl.Message(received.(message)), fx) })
}

// Steps lists what the masters and their operator can do.
func (m *Masters) Steps() []world.Step[fmt.Stringer] {
	steps := slices.Concat(rig.LogSteps(&m.log, m.apply, m.restart, m.reelect), rig.TimerSteps(m.timers, m.timeout))
	for _, shard := range m.shards {
		steps = append(steps, m.operator(shard)...)
	}
	return steps
}

// operator offers every command, and leaves it to the core to refuse those that are out of place.
// A command commits in one step, since nothing happens when it is proposed.
func (m *Masters) operator(shard impl.ShardID) []step {
	offer := func(name string, kind world.Kind, spends string, c impl.Command) step {
		return step{Name: name, Kind: kind, Spends: spends, Do: func(out *out) {
			m.drive(out, func(fx *impl.MasterEffects) {
				if m.core.Apply(c, fx) != nil {
					out.Skip()
				}
			})
		}}
	}
	placement, exists := m.store[shard]
	if !exists {
		return []step{offer("creates "+string(shard), world.Must, "", impl.Command{Op: impl.CreateShard, Shard: shard, Group: m.groups[0]})}
	}
	var steps []step
	for _, to := range m.groups {
		move := impl.Command{Op: impl.BeginMove, Shard: shard, Group: to, Backlog: m.backlog}
		steps = append(steps, offer(fmt.Sprintf("begins to move %s to %s", shard, to), world.May, "moves", move))
	}
	if !placement.Aborting {
		abort := impl.Command{Op: impl.AbortMove, Shard: shard, Epoch: placement.Move.Epoch}
		steps = append(steps, offer("aborts the move of "+string(shard), world.May, "aborts", abort))
	}
	return steps
}

func (m *Masters) drive(out *out, input func(*impl.MasterEffects)) {
	var fx impl.MasterEffects
	fx.Recording = true
	input(&fx)
	rig.Record(&fx.Effects, out)
	for _, placement := range fx.Store {
		m.store[placement.Move.Shard] = placement
	}
	for _, c := range fx.Propose {
		m.log = append(m.log, command(c))
	}
	send(fx.Send, out)
	m.timers.Update(fx.Timers)
}

func (m *Masters) apply(c command, out *out) {
	// A claim that came twice is proposed twice, and the second is refused.
	m.drive(out, func(fx *impl.MasterEffects) { _ = m.core.Apply(impl.Command(c), fx) })
}

func (m *Masters) timeout(id impl.ShardID, out *out) {
	m.drive(out, func(fx *impl.MasterEffects) { m.core.Timeout(id, fx) })
}

func (m *Masters) restart(_ []command, out *out) {
	m.core = impl.NewMasters(m.config, slices.Collect(maps.Values(m.store)))
	m.reelect(out)
}

func (m *Masters) reelect(out *out) {
	m.core.Follow()
	m.timers = nil
	m.drive(out, m.core.Lead)
}
