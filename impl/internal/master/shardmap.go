package master

import (
	"encoding/binary"
	"errors"
	"maps"
	"slices"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/core"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// shardMap drives the masters' core of takeover.
type shardMap struct {
	core   *takeover.Masters
	fx     takeover.MasterEffects
	timers timers.Set[takeover.ShardID]
}

func (m *Master) loadShardMap() {
	m.shardMap.core = takeover.NewMasters(m.Tuning.Takeover, member.All[takeover.Placement](&m.Base, placementsPrefix))
	m.shardMap.fx.Recording = m.Recording()
}

// withShardMap gives the core an input, and carries out the effects.
func (m *Master) withShardMap(input func(*takeover.MasterEffects)) {
	s := &m.shardMap
	input(&s.fx)
	m.Note(s.fx.Committed, s.fx.Local)
	for _, placement := range s.fx.Store {
		member.Set(&m.Base, placementsPrefix+string(placement.Move.Shard), placement)
	}
	for _, command := range s.fx.Propose {
		_ = member.Propose(&m.Base, wire.PlacementKind, command) // the core tries again
	}
	for _, message := range s.fx.Send {
		member.SendToGroup(&m.Base, string(message.To), "", wire.TakeoverKind, message)
	}
	s.timers.Update(s.fx.Timers, m.Now, m.Random)
	s.fx.Reset()
}

func (m *Master) place(command takeover.Command) (err error) {
	if command.Op == takeover.BeginMove {
		if refusal := m.checkDestination(string(command.Group)); refusal != nil {
			return refusal
		}
	}
	m.withShardMap(func(fx *takeover.MasterEffects) { err = m.shardMap.core.Apply(command, fx) })
	return err
}

func (m *Master) checkDestination(group string) *wire.Refusal {
	switch {
	case !slices.Contains(m.replicaGroups(), group):
		return wire.Refuse(api.ErrNotFound, "there is no group %.64q; the groups are %q", group, m.replicaGroups())
	case slices.Contains(m.Directory.Draining, group):
		return wire.Refuse(api.ErrInvalid, "the group %s is being drained", group)
	default:
		return nil
	}
}

func (m *Master) replicaGroups() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.Groups)), func(group string) bool { return group == api.Masters })
}

// takers returns the groups that may be given shards.
func (m *Master) takers() []string {
	return slices.DeleteFunc(m.replicaGroups(), func(group string) bool { return slices.Contains(m.Directory.Draining, group) })
}

func (m *Master) receiveTakeover(from member.Peer, frame wire.Frame) error {
	message, err := wire.Decode[takeover.Message](frame.Body)
	if err != nil {
		return err
	}
	if string(message.From) != from.Identity.Group {
		return member.ErrForbidden
	}
	m.withShardMap(func(fx *takeover.MasterEffects) { m.shardMap.core.Receive(message, fx) })
	return nil
}

func (m *Master) advanceShardMap() { m.shardMap.timers.Fire(m.Now, m.remind) }

func (m *Master) remind(id takeover.ShardID) {
	m.withShardMap(func(fx *takeover.MasterEffects) { m.shardMap.core.Timeout(id, fx) })
}

// placements returns the shard map, in order.
func (m *Master) placements() []takeover.Placement {
	all := make([]takeover.Placement, m.Directory.Shards)
	for n := range all {
		all[n], _ = m.shardMap.core.Placement(wire.ShardName(n))
	}
	return all
}

func involves(p takeover.Placement, group string) bool {
	return string(p.Owner) == group || p.Moving() && string(p.Move.Destination) == group
}

func (m *Master) beginMove(move *wire.Move) ([]byte, error) {
	id := takeover.ShardID(move.Shard)
	err := m.place(takeover.Command{Op: takeover.BeginMove, Shard: id, Group: core.GroupID(move.To), Backlog: m.Tuning.Backlog})
	placement, _ := m.shardMap.core.Placement(id)
	return binary.AppendUvarint(nil, placement.Move.Epoch), m.explainMove(err)
}

func (m *Master) abortMove(move *wire.Move) error {
	return m.explainMove(m.place(takeover.Command{Op: takeover.AbortMove, Shard: takeover.ShardID(move.Shard), Epoch: move.Epoch}))
}

func (m *Master) explainMove(err error) error {
	if errors.Is(err, takeover.ErrNoShard) {
		return wire.Refuse(api.ErrNotFound, "%v; the shards are s0 to %s", err, wire.ShardName(m.Directory.Shards-1))
	}
	return err
}

// drainsAtOnce is the number of moves that may be under way before a drain begins another.
const drainsAtOnce = 4

// proposeDrains moves the shards of draining groups, each to the group that will then have the fewest.
func (m *Master) proposeDrains() {
	takers := m.takers()
	if len(m.Directory.Draining) == 0 || len(takers) == 0 {
		return
	}
	placements, load, moving := m.placements(), map[string]int{}, 0
	for _, p := range placements {
		if p.Moving() {
			load[string(p.Move.Destination)]++
			moving++
		} else {
			load[string(p.Owner)]++
		}
	}
	for _, p := range placements {
		if moving < drainsAtOnce && !p.Moving() && slices.Contains(m.Directory.Draining, string(p.Owner)) {
			to := slices.MinFunc(takers, func(a, b string) int { return load[a] - load[b] })
			move := takeover.Command{Op: takeover.BeginMove, Shard: p.Move.Shard, Group: core.GroupID(to), Backlog: m.Tuning.Backlog}
			_ = member.Propose(&m.Base, wire.PlacementKind, move)
			load[to]++
			moving++
		}
	}
}
