package explore_test

import (
	"fmt"
	"slices"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/model"
)

// graph is a random model that is small enough to check naively. Its state is a node, from 0.
type graph struct {
	Nodes    int
	Actions  []graphAction
	Bad      []bool // for each node: it breaks the always rule
	Done     []bool
	Premise  []bool
	Goal     []bool
	BadSteps [][2]int
}

// graphAction has two values of its parameter. Next gives the target for each value and node, or -1.
type graphAction struct {
	Fairness model.Fairness
	Next     [2][]int
}

type node struct{ At uint8 }

func randomGraph(t *rapid.T, maxNodes int) graph {
	n := rapid.IntRange(1, maxNodes).Draw(t, "nodes")
	flags := func(name string, oneIn int) []bool {
		flag := rapid.Map(rapid.IntRange(1, oneIn), func(i int) bool { return i == oneIn })
		return rapid.SliceOfN(flag, n, n).Draw(t, name)
	}
	targets := rapid.SliceOfN(rapid.Map(rapid.IntRange(0, 2*n-1), func(i int) int {
		if i%2 == 0 {
			return -1
		}
		return i / 2
	}), n, n)
	action := rapid.Custom(func(t *rapid.T) graphAction {
		return graphAction{model.Fairness(rapid.IntRange(0, 2).Draw(t, "fairness")), [2][]int{targets.Draw(t, "0"), targets.Draw(t, "1")}}
	})
	step := rapid.Custom(func(t *rapid.T) [2]int {
		return [2]int{rapid.IntRange(0, n-1).Draw(t, "from"), rapid.IntRange(0, n-1).Draw(t, "to")}
	})
	return graph{
		Nodes: n, Actions: rapid.SliceOfN(action, 1, 4).Draw(t, "actions"),
		Bad: flags("bad", 2*n), Done: flags("done", 2), Premise: flags("premise", 2), Goal: flags("goal", 3),
		BadSteps: rapid.SliceOfN(step, 0, 2).Draw(t, "bad steps"),
	}
}

// edge is a step that changes the node.
type edge struct{ from, to, action, param int }

func (e edge) String() string { return fmt.Sprintf("A%d(%d)", e.action, e.param) }

func (g graph) edgesFrom(from int) (edges []edge) {
	for action := range g.Actions {
		for param, next := range g.Actions[action].Next {
			if next[from] >= 0 && next[from] != from {
				edges = append(edges, edge{from, next[from], action, param})
			}
		}
	}
	return edges
}

func (g graph) actions() (actions []model.Action[node]) {
	for i, a := range g.Actions {
		action := model.ForEach(fmt.Sprint("A", i), func(s *node, t *model.Step, param uint8) {
			next := a.Next[param][s.At]
			s.At = uint8(next) // before the guard, which must undo it
			t.Need("there is an edge", next >= 0)
		}, model.Range[uint8](2))
		action.Fairness = a.Fairness
		actions = append(actions, action)
	}
	return actions
}

func (g graph) safetySpec() model.Spec[node] {
	return model.Spec[node]{
		Actions: g.actions(),
		Rules: model.Rules(
			model.Always("good node", func(s *node) bool { return !g.Bad[s.At] }),
			model.EveryStep("good step", func(a, b *node) bool { return !slices.Contains(g.BadSteps, [2]int{int(a.At), int(b.At)}) }),
		),
		Done: func(s *node) bool { return g.Done[s.At] },
	}
}

func (g graph) livenessSpec() model.Spec[node] {
	return model.Spec[node]{
		Actions: g.actions(),
		Rules: model.Rules(
			model.LeadsTo("trivial", func(*node) bool { return false }, func(*node) bool { return false }),
			model.LeadsTo("goal", func(s *node) bool { return g.Premise[s.At] }, func(s *node) bool { return g.Goal[s.At] }),
		),
		Done: func(*node) bool { return true },
	}
}
