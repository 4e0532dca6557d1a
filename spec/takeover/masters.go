package takeover

import "github.com/handoff-protocols/handoff/model"

// Create commits a new shard, as a move from nowhere.
func (s *State) Create(t *model.Step, owner GroupID) {
	if t.Need("the shard is new", s.Map.Epoch == 0) {
		s.Map = ShardMap{Epoch: 1, Owner: owner, Destination: owner}
	}
}

// SendAssign tells the first owner, again and again.
func (s *State) SendAssign(t *model.Step) {
	if t.Need("the shard is being created", s.Map.moving() && s.Map.Settled == 0) {
		s.Net.Assigns.Send(t, Assign{s.Map.Owner})
	}
}

// BeginMove commits a move under a new epoch.
func (s *State) BeginMove(t *model.Step, plan Plan) {
	m := &s.Map
	if t.Need("the last move has ended", m.Settled > 0 && !m.moving()) &&
		t.Need("the destination is not the owner", plan.Destination != m.Owner) &&
		s.Left.Moves.Spend(t) {
		model.Inc(&m.Epoch)
		m.Destination, m.Backlog = plan.Destination, plan.Backlog
	}
}

// SendOrder tells the source, again and again.
func (s *State) SendOrder(t *model.Step) {
	if m := &s.Map; m.needMove(t) {
		s.Net.Orders.Send(t, Order{m.Epoch, m.Owner, m.Destination, m.Backlog})
	}
}

// Abort commits an operator's wish to stop the move. It comes too late if the destination activates first.
func (s *State) Abort(t *model.Step) {
	if s.Map.needMove(t) && s.Left.Aborts.Spend(t) {
		s.Map.Aborting = true
	}
}

// SendCancel tells both groups, again and again.
func (s *State) SendCancel(t *model.Step) {
	if m := &s.Map; t.Need("the move is aborted", m.Aborting) {
		s.Net.Cancels.Send(t, Cancel{m.Epoch, m.Owner, m.Destination})
	}
}

// ProposeOwner hears who serves under the move's epoch: the destination, or after an abort the source.
func (s *State) ProposeOwner(t *model.Step, claim Claim) {
	if m := &s.Map; t.Need("the claim is of the move under way", m.moving() && claim.Epoch == m.Epoch) {
		m.Claimed, m.Claimant = true, claim.From
	}
}

// Settle commits the proposed owner, which ends the move.
func (s *State) Settle(t *model.Step) {
	if m := &s.Map; t.Need("an owner is proposed", m.Claimed) {
		*m = ShardMap{Epoch: m.Epoch, Settled: m.Epoch, Owner: m.Claimant}
	}
}

// SendDiscard lets a group delete what is left of a move that has ended.
func (s *State) SendDiscard(t *model.Step, id GroupID) {
	if m := &s.Map; t.Need("a move has ended", m.Settled > 1) && t.Need("the group is not the owner", id != m.Owner) {
		s.Net.Discards.Send(t, Discard{m.Settled, id})
	}
}

func (m *ShardMap) needMove(t *model.Step) bool {
	return t.Need("a move is under way", m.moving() && m.Settled > 0)
}
