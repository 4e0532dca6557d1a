package workload

import (
	"slices"
	"strconv"

	"github.com/handoff-protocols/handoff/impl/api"
)

// The specs can follow four groups of one shard, and seven masters.
const (
	maxGroups     = 4
	maxNewMasters = 3
)

// MayReplace reports whether the specs could follow a cluster in which a member is replaced.
func (g *Generator) MayReplace(old api.Member) bool {
	return !old.IsMaster() || g.newMasters < maxNewMasters
}

// Operate returns an operator's next call, given a recent status, unless the one that it draws makes
// no sense just now.
func (g *Generator) Operate(status api.Status) (Call, bool) {
	if kind := g.draw(Move, Replace); g.config.Mix[kind] > 0 {
		return g.Order(kind, status)
	}
	return Call{}, false
}

// Order is Operate for one kind of call. A group is changed one member at a time, those that are
// down first.
func (g *Generator) Order(kind Kind, status api.Status) (Call, bool) {
	calls := g.candidates(kind, status)
	if len(calls) == 0 {
		return Call{}, false
	}
	call := pick(g, calls)
	call.Kind = kind
	return g.nameMembers(call), true
}

// Replacement returns the call that replaces a member, however many have joined.
func (g *Generator) Replacement(old api.Member) Call {
	return g.nameMembers(Call{Kind: Replace, Old: old.Name, Members: []api.Member{{Group: old.Group}}})
}

func (g *Generator) nameMembers(call Call) Call {
	for i := range call.Members {
		if g.joins++; call.Members[i].IsMaster() {
			g.newMasters++
		}
		call.Members[i].Name = "j" + strconv.Itoa(g.joins)
	}
	return call
}

func (g *Generator) candidates(kind Kind, status api.Status) (calls []Call) {
	groups := replicaGroups(status)
	takers := slices.DeleteFunc(slices.Clone(groups), func(group string) bool { return slices.Contains(status.Draining, group) })
	switch mayJoin := g.joins < g.config.Joins; {
	case kind == Move:
		return moves(status.Shards, takers)
	case kind == AbortMove:
		return aborts(status.Shards)
	case kind == Drain && len(takers) > 1:
		return []Call{{Group: pick(g, takers)}}
	case kind == StopDraining && len(status.Draining) > 0:
		return []Call{{Group: pick(g, status.Draining)}}
	case kind == AddGroup && mayJoin && 0 < len(groups) && len(groups) < maxGroups:
		group := "g" + strconv.Itoa(len(groups)+1) // a late copy is refused, since the name has been used
		return []Call{{Group: group, Members: slices.Repeat([]api.Member{{Group: group}}, min(len(membersOf(groups[0], status)), 3))}}
	case kind == Replace && mayJoin:
		return g.replacements(status)
	default:
		return nil
	}
}

func moves(shards []api.ShardStatus, takers []string) (calls []Call) {
	for _, shard := range shards {
		for _, group := range takers {
			if shard.Move == nil && shard.Owner != group {
				calls = append(calls, Call{Shard: shard.ID, Group: group})
			}
		}
	}
	return calls
}

func aborts(shards []api.ShardStatus) (calls []Call) {
	for _, shard := range shards {
		if shard.Move != nil && shard.Owner != "" && !shard.Move.Aborting {
			calls = append(calls, Call{Shard: shard.ID, Epoch: shard.Epoch})
		}
	}
	return calls
}

func (g *Generator) replacements(status api.Status) []Call {
	var all, down []Call
	for _, m := range status.Members {
		if !g.MayReplace(m.Member) || slices.ContainsFunc(membersOf(m.Group, status), func(other api.MemberStatus) bool { return other.Leaving }) {
			continue
		}
		if all = append(all, Call{Old: m.Name, Members: []api.Member{{Group: m.Group}}}); m.State == api.Down {
			down = append(down, all[len(all)-1])
		}
	}
	if len(down) > 0 {
		return down
	}
	return all
}

func replicaGroups(status api.Status) (groups []string) {
	for _, m := range status.Members {
		if !m.IsMaster() {
			groups = append(groups, m.Group)
		}
	}
	slices.Sort(groups)
	return slices.Compact(groups)
}

func membersOf(group string, status api.Status) []api.MemberStatus {
	return slices.DeleteFunc(slices.Clone(status.Members), func(m api.MemberStatus) bool { return m.Group != group })
}
