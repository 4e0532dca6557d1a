package retry

import "github.com/handoff-protocols/handoff/histories"

// specName is the spec that judges the recorded steps. Each session is one instance of it.
const specName = "retry"

func (t turn) local(action string, args ...histories.Arg) {
	t.fx.RecordLocal(specName, string(t.session.id), action, args...)
}

func (fx *ServerEffects) local(id CallID, action string) {
	fx.RecordLocal(specName, string(id.Session), action, number(id))
}

func (fx *ServerEffects) committed(id SessionID, action string, args ...histories.Arg) {
	fx.RecordCommitted(specName, string(id), action, args...)
}

func number(id CallID) histories.Arg { return histories.Number("call", id.Sequence) }

func epoch(n uint64) histories.Arg { return histories.Number("epoch", n) }

func kind(k Kind) histories.Arg { return histories.Text("kind", k.String()) }

func outcome(o Outcome, status Status) histories.Arg {
	switch {
	case o != NotApplied:
		return histories.Text("outcome", o.String())
	case status == Refused:
		return histories.Text("outcome", "refused")
	default:
		return histories.Text("outcome", "not-applied")
	}
}
