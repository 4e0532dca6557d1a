package takeover

import "github.com/handoff-protocols/handoff/model"

// The rules that known bugs break.
const (
	oneOwner     = "at most one group serves the shard"
	ownerIsWhole = "a group that serves holds every acknowledged write"
	nothingLost  = "some group holds every acknowledged write"
	shortPause   = "the backlog at the fence is bounded"
	servedAgain  = "a shard that nobody serves gets an owner"
)

func rules() []model.Rule[State] {
	return model.Rules(
		model.Always(oneOwner, func(s *State) bool { return s.servers() <= 1 }),
		model.Always(ownerIsWhole, (*State).ownerIsWhole),
		model.Always(nothingLost, (*State).nothingLost),
		model.Always("between moves, the masters name the group that serves", (*State).mapIsTrue),
		model.After("a read returns the latest acknowledged write", "Read", (*State).isLatest),
		model.EveryStep("only a client's write changes the copy of a group that serves", onlyWritesChangeOwner),
		model.EveryStep(shortPause, backlogIsBounded),

		model.LeadsTo(servedAgain, (*State).unserved, (*State).served),
		model.LeadsTo("every move ends", (*State).moving, (*State).settled),
		model.LeadsTo("spare copies are deleted", (*State).settled, (*State).tidyOrMoving),

		model.Sometimes("the reader holds a write during the drain", (*State).readingWhileFenced),
		model.Sometimes("a write is in the log behind the fence", (*State).writeBehindFence),
		model.Sometimes("the shard returns to a group that still has its old copy", (*State).returningToOldCopy),
		model.SomeStep("the shard moves away and back", movedBack),
		model.SomeStep("a fenced source serves again after an abort", resumedAfterFence),
		model.Sometimes("an abort comes too late", (*State).abortTooLate),
	)
}

func (s *State) servers() (n int) {
	for i := range s.Groups {
		if s.Groups[i].serves() {
			n++
		}
	}
	return n
}

func (s *State) anyGroup(is func(*Group) bool) bool {
	for i := range s.Groups {
		if is(&s.Groups[i]) {
			return true
		}
	}
	return false
}

func (s *State) ownerIsWhole() bool {
	return !s.anyGroup(func(g *Group) bool { return g.serves() && g.Held != s.Written })
}

func (s *State) nothingLost() bool {
	return s.anyGroup(func(g *Group) bool { return g.Held == s.Written })
}

func (s *State) mapIsTrue() bool { return !s.settled() || s.Groups[s.Map.Owner].serves() }

func (s *State) isLatest(answer Position) bool { return answer.Sequence == s.Written }

// onlyWritesChangeOwner means that nothing from the stream follows an activation.
func onlyWritesChangeOwner(before, after *State) bool {
	for i := range before.Groups {
		if g := &before.Groups[i]; g.serves() && after.Groups[i].Held-g.Held != after.Written-before.Written {
			return false
		}
	}
	return true
}

// backlogIsBounded means that clients never wait for a snapshot or a long stream. A destination
// that has refused is sent nothing more.
func backlogIsBounded(before, after *State) bool {
	for i := range after.Groups {
		if source := &after.Groups[i]; source.Phase == Fenced && before.Groups[i].Phase != Fenced {
			destination := &after.Groups[source.Peer]
			near := destination.hasSnapshot() && source.Held-destination.Held <= Sequence(source.Backlog)
			return destination.Epoch == source.Epoch && (near || destination.Refused)
		}
	}
	return true
}

func (s *State) served() bool { return s.servers() > 0 }

func (s *State) unserved() bool { return s.Map.Epoch > 0 && !s.served() }

func (s *State) moving() bool { return s.Map.moving() }

func (s *State) settled() bool { return s.Map.Epoch > 0 && !s.Map.moving() }

func (s *State) tidyOrMoving() bool {
	return s.moving() || !s.anyGroup(func(g *Group) bool { return g.Phase != Absent && g.Phase != Serving })
}

func (s *State) atRest() bool { return s.settled() && s.tidyOrMoving() }

func (s *State) readingWhileFenced() bool {
	return s.anyGroup(func(g *Group) bool { return g.Phase == Fenced && g.Stream.Queued < g.Stream.Taken })
}

func (s *State) writeBehindFence() bool {
	return s.anyGroup(func(g *Group) bool { return g.Phase == Fenced && g.Proposed.Writes > 0 })
}

func (s *State) returningToOldCopy() bool {
	g := &s.Groups[s.Map.Destination]
	return s.moving() && g.Phase == Fenced && g.Epoch < s.Map.Epoch
}

// movedBack relies on the shard being created at the first group.
func movedBack(before, after *State) bool { return before.Map.Owner != 0 && after.Map.Owner == 0 }

func resumedAfterFence(before, after *State) bool {
	return before.Groups[before.Map.Owner].Phase == Fenced && after.Groups[before.Map.Owner].serves()
}

func (s *State) abortTooLate() bool { return s.Map.Aborting && s.Groups[s.Map.Destination].serves() }
