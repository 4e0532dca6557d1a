package takeover

// Admission is what to do with a client's request.
type Admission uint8

// The admissions. Only the first lets a request go any further.
const (
	Admitted  Admission = iota
	Wait                // ask again when Effects.Wake names the shard
	NotLeader           // another replica may lead
	NotOwner            // another group may own the shard; if this one is fenced, its Record says which
)

func (a Admission) String() string {
	return [...]string{"admitted", "wait", "not the leader", "not the owner"}[a]
}

// AdmitWrite says whether a write may be proposed. If so, the driver proposes it once.
func (g *Group) AdmitWrite(id ShardID, fx *Effects) Admission {
	t := g.turn(id, fx)
	admission := t.writeAdmission()
	switch admission {
	case Admitted:
		t.local("AdmitWrite", t.self())
	case Wait:
		t.waiting = true
	}
	return admission
}

// ApplyWrite handles a committed write, given the items that it would change. It returns false,
// and stores nothing, if the group stopped serving the shard earlier in the log.
func (g *Group) ApplyWrite(id ShardID, items []Item, fx *Effects) bool {
	t := g.turn(id, fx)
	if !t.Phase.Serves() {
		t.committed("RejectWrite", t.self())
		return false
	}
	t.committed("ApplyWrite", t.self())
	t.Held.Sequence++
	t.save(t.Record, Update{Items: items, Log: t.Phase == Sending})
	t.advance()
	return true
}

// AdmitRead says whether a read may start its wait for a quorum.
func (g *Group) AdmitRead(id ShardID, fx *Effects) Admission {
	t := g.turn(id, fx)
	admission := t.readAdmission()
	t.waiting = t.waiting || admission == Wait
	return admission
}

// FinishRead says whether a read may be answered from the store as it is now. The driver calls it
// once it has applied every entry that the quorum had committed.
func (g *Group) FinishRead(id ShardID, fx *Effects) bool {
	t := g.turn(id, fx)
	if !t.Phase.Serves() {
		return false
	}
	t.local("Read", t.self(), sequence(t.Held.Sequence))
	return true
}

func (t turn) readAdmission() Admission {
	switch {
	case !t.group.leading:
		return NotLeader
	case t.Phase == Pending:
		return Wait
	case !t.Phase.Serves():
		return NotOwner
	default:
		return Admitted
	}
}

func (t turn) writeAdmission() Admission {
	admission, s := t.readAdmission(), t.stream
	if admission == Admitted && s != nil &&
		(s.holding || t.backlog() >= s.ceiling || t.Held.Sequence-t.Base >= t.group.config.MaxLog) {
		return Wait
	}
	return admission
}

// wake tells the driver when the requests that wait need no longer.
func (t turn) wake() {
	if t.waiting && t.writeAdmission() != Wait {
		t.waiting = false
		t.fx.Wake = append(t.fx.Wake, t.name)
	}
}
