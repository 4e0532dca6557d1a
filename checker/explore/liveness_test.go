package explore_test

import (
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
)

// reach returns the nodes that some edges lead to from the given ones, as bits.
func (g graph) reach(from uint, allowed func(edge) bool) uint {
	for range g.Nodes {
		for at := range g.Nodes {
			for _, e := range g.edgesFrom(at) {
				if from&(1<<at) != 0 && allowed(e) {
					from |= 1 << e.to
				}
			}
		}
	}
	return from
}

// fair is the definition of fairness, for a run that visits some nodes and takes some edges for ever.
func (g graph) fair(nodes []int, taken []edge) bool {
	for action, a := range g.Actions {
		for param := range a.Next {
			same := func(e edge) bool { return e.action == action && e.param == param }
			enabled := 0
			for _, at := range nodes {
				if slices.ContainsFunc(g.edgesFrom(at), same) {
					enabled++
				}
			}
			owed := a.Fairness == model.Weak && enabled == len(nodes) || a.Fairness == model.Strong && enabled > 0
			if owed && !slices.ContainsFunc(taken, same) {
				return false
			}
		}
	}
	return true
}

// naiveLiveness tries every set of nodes as the one that a run visits for ever.
func naiveLiveness(g graph) (holds bool) {
	reachable, raised := g.reach(1, func(edge) bool { return true }), uint(0)
	for at := range g.Nodes {
		if g.Premise[at] && !g.Goal[at] {
			raised |= 1 << at
		}
	}
	open := g.reach(raised&reachable, func(e edge) bool { return !g.Goal[e.to] })
	for set := open; set != 0; set = (set - 1) & open {
		inside := func(e edge) bool { return set&(1<<e.to) != 0 }
		var nodes []int
		var edges []edge
		connected := true
		for at := range g.Nodes {
			if set&(1<<at) != 0 {
				nodes, connected = append(nodes, at), connected && g.reach(1<<at, inside) == set
				edges = append(edges, slices.DeleteFunc(g.edgesFrom(at), func(e edge) bool { return !inside(e) })...)
			}
		}
		if connected && g.fair(nodes, edges) {
			return false
		}
	}
	return true
}

// isLasso reports whether a trace is a real, fair run that breaks the rule.
func isLasso(g graph, trace []checker.Step) bool {
	at, open := 0, g.Premise[0] && !g.Goal[0]
	var loop []edge
	for _, step := range trace[1:] {
		edges := g.edgesFrom(at)
		i := slices.IndexFunc(edges, func(e edge) bool { return e.String() == step.Action })
		if i < 0 || step.Loop && !open {
			return false
		}
		if step.Loop {
			loop = append(loop, edges[i])
		}
		at = edges[i].to
		open = (open || g.Premise[at]) && !g.Goal[at]
	}
	nodes := []int{at}
	for _, e := range loop {
		nodes = append(nodes, e.to)
	}
	return open && (len(loop) == 0 || loop[0].from == at) && g.fair(nodes, loop)
}

func TestLivenessAgreesWithNaiveCheck(t *testing.T) {
	var held, loops, stops int
	rapid.Check(t, func(rt *rapid.T) {
		g := randomGraph(rt, 7)
		got := explore.Spec(t.Context(), g.livenessSpec(), randomOptions(rt))
		if naiveLiveness(g) {
			if held++; got.Verdict != checker.OK {
				rt.Fatalf("got %s, want ok", got.Verdict)
			}
			return
		}
		if got.Rule != "goal" || !isLasso(g, got.Trace) {
			rt.Fatalf("got %s by %v, want a violation by a fair loop", got.Verdict, actionsOf(got))
		}
		if got.Trace[len(got.Trace)-1].Loop {
			loops++
		} else {
			stops++
		}
	})
	if min(held, loops, stops) == 0 {
		t.Errorf("the graphs do not show every outcome: %d held, %d loop, %d stop", held, loops, stops)
	}
}

// A run goes round 0 → 1 → 0, and the way out is open only at 1. If a second loop avoids 1, even
// strong fairness does not force the way out, and that loop lies inside the larger component.
func TestWeakAndStrongFairness(t *testing.T) {
	none := []int{-1, -1, -1, -1}
	for _, test := range []struct {
		name   string
		exit   model.Fairness
		detour []int
		holds  bool
	}{
		{"weak", model.Weak, none, false},
		{"strong", model.Strong, none, true},
		{"strong, with a detour", model.Strong, []int{2, -1, 0, -1}, false},
	} {
		g := graph{Nodes: 4, Premise: []bool{true, false, false, false}, Goal: []bool{false, false, false, true}, Actions: []graphAction{
			{model.Weak, [2][]int{{1, 0, -1, -1}, none}},
			{test.exit, [2][]int{{-1, 3, -1, -1}, none}},
			{model.Weak, [2][]int{test.detour, none}},
		}}
		got := explore.Spec(t.Context(), g.livenessSpec(), explore.Options{AllowUnreached: true})
		if (got.Verdict == checker.OK) != test.holds {
			t.Errorf("%s: got %s", test.name, got.Verdict)
		}
	}
}
