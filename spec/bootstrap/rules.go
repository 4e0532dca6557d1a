package bootstrap

import "github.com/handoff-protocols/handoff/model"

// The rules that known bugs break.
const (
	hasSchema    = "a node that serves holds every change made before it began to join"
	boundedPulls = "a node's outstanding pulls are bounded"
	freshReads   = "a read returns every change committed before it began"
	trueAbsence  = "a node makes no false claim that a table is absent"
	joinEnds     = "a joiner comes to serve if a live source has the schema"
)

func rules() []model.Rule[State] {
	return model.Rules(
		model.Always(hasSchema, func(s *State) bool { return !s.serving() || s.Store.Version >= s.Owed }),
		model.Always("a node holds only versions that are committed", func(s *State) bool { return s.Store.Version <= s.Masters.Latest }),
		model.EveryStep("a node's schema never goes back", neverGoesBack),
		model.Always("a member never stops to join again", func(s *State) bool { return !s.Store.Member || s.Node.Phase >= Pulling }),
		model.After(freshReads, "AnswerRead", (*State).readIsFresh),
		model.After(trueAbsence, "AnswerNotFound", (*State).freshEnough),
		model.After("a node finds no table that it should know to be dropped", "AnswerFound", (*State).freshEnough),
		model.After("a node that can answer does", "AnswerNotReady", func(s *State, need Version) bool { return !s.ready(need) }),
		model.After("peers are given only a saved schema", "StartTransfer", (*State).holds),
		model.Always(boundedPulls, func(s *State) bool { return s.Node.Pulls <= s.Node.Caps.Pulls }),
		model.Always("the pulls that a node serves are bounded", func(s *State) bool { return s.Node.Transfers <= s.Node.Caps.Transfers }),

		model.LeadsTo("a joiner learns its target while the masters answer", (*State).asking, (*State).answeredOrAlone),
		model.LeadsTo(joinEnds, (*State).joining, func(s *State) bool { return !s.joining() || s.stranded() }),
		model.LeadsTo("a member that is behind catches up", (*State).behind, func(s *State) bool { return !s.behind() || s.stranded() }),
		model.LeadsTo("a node at its cap gets room to serve pulls again", (*State).full, func(s *State) bool { return !s.full() }),

		model.Sometimes("a pull is skipped for a peer that is not yet alive", func(s *State) bool { return s.Node.Skipped }),
		model.SomeStep("a node joins without any peer", func(before, after *State) bool { return joins(before, after) && after.Peers == Peers{} }),
		model.SomeStep("a node joins though a peer has left", func(before, after *State) bool { return joins(before, after) && after.Peers.Departed }),
		model.Sometimes("a read waits for the leader to apply its log", (*State).readWaits),
		model.SomeStep("a member catches up", func(before, after *State) bool { return before.serving() && after.Store.Version > before.Store.Version }),
		model.SomeStep("a node restarts in the middle of a save", func(before, after *State) bool {
			return before.Node.Saving && after.Node.Incarnation > before.Node.Incarnation
		}),
	)
}

func neverGoesBack(before, after *State) bool {
	return !before.Store.Member || after.holds(before.Store.Version)
}

func (s *State) readIsFresh(answer Position) bool {
	return s.Masters.Replicas[answer.Replica].Read.Floor <= answer.Version && answer.Version <= s.Masters.Latest
}

// freshEnough means that an answer comes from a schema with all that the client has seen, and all
// that came before the node, even if the client has seen nothing.
func (s *State) freshEnough(need Version) bool { return s.Store.Version >= max(need, s.Owed) }

func (s *State) asking() bool { return s.Node.Phase == Asking }

func (s *State) answeredOrAlone() bool { return !s.asking() || s.Silent.Has(FromMasters) }

// behind leaves out versions that a client has made up.
func (s *State) behind() bool {
	return s.serving() && s.Store.Version < min(s.Node.Wanted, s.Masters.Latest)
}

// stranded means that nobody is left who could give the node what it needs next.
func (s *State) stranded() bool {
	return s.Silent.Has(FromMasters) && (s.asking() || s.Peers.Alive == 0 || s.Silent.Has(FromPeer))
}

func (s *State) full() bool { return s.Node.Transfers > 0 && s.Node.Transfers == s.Node.Caps.Transfers }

func (s *State) atRest() bool { return !s.joining() && !s.behind() || s.Silent.Has(FromMasters) }

func joins(before, after *State) bool { return before.Node.Phase == Pulling && after.serving() }

func (s *State) readWaits() bool {
	for _, r := range s.Masters.Replicas {
		if r.Applied < r.Read.Floor {
			return true
		}
	}
	return false
}
