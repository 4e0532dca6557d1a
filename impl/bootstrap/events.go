package bootstrap

import (
	"math"

	"github.com/handoff-protocols/handoff/histories"
)

// specName is the spec that judges the recorded steps. Each node is one instance of it, and the
// masters are one more.
const specName = "bootstrap"

func (fx *SourceEffects) record(about NodeID, action string, args ...histories.Arg) {
	fx.RecordLocal(specName, string(about), action, args...)
}

// mention tells an instance that a version is committed. Telling every node's instance of every
// change would take work in proportion to the cluster.
func (fx *SourceEffects) mention(about NodeID, v Version) { fx.record(about, "Change", version(v)) }

// version caps what it records, so that a version which a client made up still fits the spec.
func version(v Version) histories.Arg { return histories.Number("version", min(v, math.MaxUint32)) }

func sourceKind(id NodeID) histories.Arg {
	if id == MastersID {
		return histories.Text("source", "masters")
	}
	return histories.Text("source", "peer")
}

func incarnation(n uint64) histories.Arg { return histories.Number("incarnation", n) }
