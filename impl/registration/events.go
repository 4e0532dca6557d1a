package registration

import "github.com/handoff-protocols/handoff/histories"

// specName is the spec that judges the recorded steps. Each incarnation of a node is one instance of it.
const specName = "registration"

func (fx *MasterEffects) committed(id NodeID, action string, args ...histories.Arg) {
	if fx.Recording {
		fx.RecordCommitted(specName, id.String(), action, args...)
	}
}

func (fx *MasterEffects) local(id NodeID, action string, args ...histories.Arg) {
	if fx.Recording {
		fx.RecordLocal(specName, id.String(), action, args...)
	}
}

func (n *Node) record(fx *Effects, action string, args ...histories.Arg) {
	if fx.Recording {
		fx.RecordLocal(specName, n.id.String(), action, args...)
	}
}

func session(number uint64) histories.Arg { return histories.Number("session", number) }
func standing(s Standing) histories.Arg   { return histories.Text("standing", s.String()) }
func status(s Status) histories.Arg       { return histories.Text("status", s.String()) }
func slot(s Seat) histories.Arg           { return histories.Number("slot", s.Slot) }
func launch(s Seat) histories.Arg         { return histories.Number("launch", s.Launch) }

// holds has a bit for each slot in a report.
func holds(held []Seat) histories.Arg {
	var bits uint64
	for _, seat := range held {
		bits |= 1 << seat.Slot
	}
	return histories.Number("holds", bits)
}
