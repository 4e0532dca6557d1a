package checktest

import (
	"testing"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
)

// Protocol requires all that the verify command does, and that each known bug is caught by its rule.
func Protocol(t testing.TB, p protocol.Protocol) {
	t.Helper()
	for _, claim := range p.Verify(t.Context(), explore.Options{}) {
		Pass(t, claim.Result)
	}
	for _, bug := range p.Bugs {
		Breaks(t, p.Check(t.Context(), protocol.Variant{Bug: bug.ID}, explore.Options{}), bug.Rule)
	}
}
