package bootstrap

import "slices"

// transfers are the nodes whose pulls a source is serving.
type transfers []NodeID

// serve answers a pull from a schema, which is nil if the source has none, and reports whether it
// has started a transfer.
func (t *transfers) serve(pull Message, from *catalog, limit uint32, fx *SourceEffects) bool {
	answer := Message{From: pull.To, To: pull.From}
	switch {
	case from == nil || from.version < max(pull.Version, pull.Held):
		answer.Kind = Lacking
	case len(*t) >= int(limit) || slices.Contains(*t, pull.From):
		answer.Kind = Busy
	default:
		answer.Kind, answer.Update = Transfer, from.since(pull.Held)
		*t, fx.Transfers = append(*t, pull.From), append(fx.Transfers, answer)
		fx.mention(pull.From, from.version)
		fx.record(pull.From, "AnswerPull", sourceKind(pull.To))
		return true
	}
	fx.Send = append(fx.Send, answer)
	return false
}

// remove deletes a node from a short list, and reports whether it was there.
func remove[List ~[]NodeID](list *List, id NodeID) bool {
	at := slices.Index(*list, id)
	if at >= 0 {
		*list = slices.Delete(*list, at, at+1)
	}
	return at >= 0
}
