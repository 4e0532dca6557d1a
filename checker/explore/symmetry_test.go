package explore_test

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/paxos"
	"github.com/handoff-protocols/handoff/model/twophase"
)

// peer is 1, 2 or 3. Zero is nobody.
type peer uint8

var peers = []peer{1, 2, 3}

type letter struct{ From, To peer }

// gossip holds identifiers in every way that there is.
type gossip struct {
	Moods   [4]uint8           `index:"peer"`
	Follows [4]peer            `index:"peer"`
	Trusts  [4]model.Set[peer] `index:"peer"`
	Met     [4][4]bool         `index:"peer,peer"`
	Line    model.Queue[peer, [2]peer]
	Letters model.Network[letter, [4]letter]
	Left    model.Budget
}

// habit is a random action, which treats all peers alike.
type habit struct{ Mood, NewMood, Effect uint8 }

func (h habit) do(s *gossip, t *model.Step, l letter) {
	if !t.Need("in the mood", s.Moods[l.To] == h.Mood) || !s.Left.Spend(t) {
		return
	}
	switch s.Moods[l.From] = h.NewMood; {
	case h.Effect == 0:
		s.Follows[l.From] = l.To
	case h.Effect == 1:
		s.Trusts[l.From].Add(l.To)
	case h.Effect == 2:
		s.Met[l.From][l.To] = true
	case h.Effect == 3:
		s.Letters.Send(t, letter{l.To, l.From})
	case s.Line.Len() == 2:
		s.Follows[s.Line.Pop()] = 0
	default:
		s.Line.Push(l.From)
	}
}

func randomGossip(t *rapid.T) model.Spec[gossip] {
	mood := rapid.Uint8Range(0, 1)
	habits := rapid.SliceOfN(rapid.Custom(func(t *rapid.T) habit {
		return habit{rapid.Uint8Range(0, 3).Draw(t, "mood") / 3, mood.Draw(t, "new mood"), rapid.Uint8Range(0, 4).Draw(t, "effect")}
	}), 2, 3).Draw(t, "habits")
	var letters []letter
	for i := range 9 {
		letters = append(letters, letter{peers[i/3], peers[i%3]})
	}
	most := rapid.IntRange(2, 4).Draw(t, "most in a good mood")
	spec := model.Spec[gossip]{
		Init:       gossip{Left: 3},
		Actions:    model.Actions(model.Receive("Read", habits[0].do)),
		Rules:      model.Rules(model.Always("calm", func(s *gossip) bool { return int(s.Moods[1]+s.Moods[2]+s.Moods[3]) < most })),
		Done:       func(*gossip) bool { return true },
		Symmetries: model.Symmetries(model.Interchangeable(peers...)),
	}
	for i, h := range habits[1:] {
		spec.Actions = append(spec.Actions, model.ForEach(fmt.Sprint("Habit", i), h.do, letters))
	}
	return spec
}

// naiveFamilies takes every path once for each way to name the peers in its steps. The states at
// the ends are one family.
func naiveFamilies(t *rapid.T, spec model.Spec[gossip]) int {
	machine, err := spec.Compile()
	if err != nil {
		t.Fatal(err)
	}
	successors := func(s gossip) map[string]gossip {
		next := map[string]gossip{}
		for _, move := range machine.Moves {
			var out model.Successors[gossip]
			move.Expand(&s, &out)
			for i, way := range out.Ways() {
				next[move.Describe(&s, int(way.Index)).Action] = out.States()[i]
			}
		}
		return next
	}
	var namings []*strings.Replacer
	for _, to := range []string{"123", "132", "213", "231", "312", "321"} {
		namings = append(namings, strings.NewReplacer("=1", "="+to[:1], "=2", "="+to[1:2], "=3", "="+to[2:]))
	}
	seen, families := map[gossip]bool{spec.Init: true}, [][]gossip{slices.Repeat([]gossip{spec.Init}, len(namings))}
	for i := 0; i < len(families); i++ {
		var steps []map[string]gossip
		for _, member := range families[i] {
			steps = append(steps, successors(member))
		}
		for action, next := range steps[0] {
			if seen[next] {
				continue
			}
			var family []gossip
			for n, naming := range namings {
				family = append(family, steps[n][naming.Replace(action)])
				seen[family[n]] = true
			}
			families = append(families, family)
		}
	}
	return len(families)
}

func TestSymmetryAgreesWithNaiveFamilies(t *testing.T) {
	defer flag.Set("rapid.checks", flag.Lookup("rapid.checks").Value.String()) //nolint:errcheck // it was that before
	_ = flag.Set("rapid.checks", "100")
	outcomes := map[checker.Verdict]int{}
	rapid.Check(t, func(rt *rapid.T) {
		spec, options := randomGossip(rt), randomOptions(rt)
		reduced := explore.Spec(t.Context(), spec, options)
		options.NoSymmetry = true
		whole := explore.Spec(t.Context(), spec, options)
		if diff := cmp.Diff(whole.Trace, reduced.Trace); diff != "" || reduced.Verdict != whole.Verdict {
			rt.Fatalf("got %s (%s), want %s; trace (-want +got):\n%s", reduced.Verdict, reduced.Reason, whole.Verdict, diff)
		}
		if outcomes[whole.Verdict]++; whole.Verdict == checker.OK {
			if want := naiveFamilies(rt, spec); reduced.States != int64(want) {
				rt.Fatalf("got %d of %d states, want %d", reduced.States, whole.States, want)
			}
		}
	})
	if outcomes[checker.OK] == 0 || outcomes[checker.Violation] == 0 {
		t.Errorf("the models do not show every outcome: %v", outcomes)
	}
}

// Colours cannot tell one ring from two, so only trying the names in turn gives the known count.
func TestSymmetryCountsUnlabelledGraphs(t *testing.T) {
	type vertex uint8
	type network struct {
		Edges [6]model.Set[vertex] `index:"vertex"`
	}
	var pairs [][2]vertex
	for i := range vertex(36) {
		if i/6 < i%6 {
			pairs = append(pairs, [2]vertex{i / 6, i % 6})
		}
	}
	spec := specOf(func(*network, *model.Step) {})
	spec.Symmetries = model.Symmetries(model.Interchangeable(model.Range[vertex](6)...))
	spec.Actions = model.Actions(model.ForEach("Join", func(s *network, _ *model.Step, pair [2]vertex) {
		s.Edges[pair[0]].Add(pair[1])
		s.Edges[pair[1]].Add(pair[0])
	}, pairs))
	if got := explore.Spec(t.Context(), spec, explore.Options{}); got.Verdict != checker.OK || got.States != 156 {
		t.Errorf("got %s (%s) with %d graphs on six vertices, want 156", got.Verdict, got.Reason, got.States)
	}
}

// Four points have few enough renamings to be hashed under all of them.
func TestSymmetryCountsUnlabelledMappingsAndDigraphs(t *testing.T) {
	type point uint8
	type shapes struct {
		Images [4]point            `index:"point"`
		Arrows [4]model.Set[point] `index:"point"`
	}
	for want, change := range map[int64]func(s *shapes, from, to point){
		19: func(s *shapes, from, to point) { s.Images[from] = to },
		218: func(s *shapes, from, to point) {
			if from != to {
				s.Arrows[from].Add(to)
			}
		},
	} {
		spec := specOf(func(*shapes, *model.Step) {})
		spec.Init.Images, spec.Symmetries = [4]point{0, 1, 2, 3}, model.Symmetries(model.Interchangeable(model.Range[point](4)...))
		spec.Actions = model.Actions(model.ForEach("Change", func(s *shapes, _ *model.Step, pair uint8) {
			change(s, point(pair/4), point(pair%4))
		}, model.Range[uint8](16)))
		for _, exact := range []bool{false, true} {
			if got := explore.Spec(t.Context(), spec, explore.Options{Exact: exact}); got.Verdict != checker.OK || got.States != want {
				t.Errorf("got %s (%s) with %d states, want %d", got.Verdict, got.Reason, got.States, want)
			}
		}
	}
}

func TestAStepToTheSameFamilyIsStillAStep(t *testing.T) {
	type token struct{ Holder peer }
	spec := model.Spec[token]{
		Init:       token{1},
		Actions:    model.Actions(model.ForEach("Pass", func(s *token, _ *model.Step, to peer) { s.Holder = to }, peers)),
		Rules:      model.Rules(model.Always("held", func(s *token) bool { return s.Holder != 0 })),
		Symmetries: model.Symmetries(model.Interchangeable(peers...)),
	}
	if got := explore.Spec(t.Context(), spec, explore.Options{}); got.Verdict != checker.OK || got.States != 1 {
		t.Errorf("got %s of %q with %d states, want ok with one", got.Verdict, got.Rule, got.States)
	}
	spec.Rules = model.Rules(model.EveryStep("kept", func(a, b *token) bool { return a.Holder == b.Holder }))
	want(t, explore.Spec(t.Context(), spec, explore.Options{}), checker.Violation, "")
}

func TestFalseSymmetryIsRefused(t *testing.T) {
	type state = twophase.State
	for culprit, change := range map[string]func(*model.Spec[state]){
		"the action Boss": func(spec *model.Spec[state]) {
			spec.Actions = append(spec.Actions, model.Do("Boss", func(s *state, _ *model.Step) {
				if s.Managers[5] == twophase.Prepared && s.Managers[2] == twophase.Aborted && s.HeardFrom.Len() == 3 {
					s.SentCommit = true
				}
			}))
		},
		"the action Prepare": func(spec *model.Spec[state]) {
			*spec, _ = spec.With(model.Replace(model.ForEach("Prepare", (*state).Prepare, model.Range[twophase.Manager](6))))
		},
		`the rule "m6 waits"`: func(spec *model.Spec[state]) {
			spec.Rules = append(spec.Rules, model.Always("m6 waits", func(s *state) bool { return !s.HeardFrom.Has(6) || s.HeardFrom.Has(0) }))
		},
		`the rule "in order"`: func(spec *model.Spec[state]) {
			spec.Rules = append(spec.Rules, model.EveryStep("in order", func(_, s *state) bool { return !s.HeardFrom.Has(6) || s.HeardFrom.Has(0) }))
		},
		"Done": func(spec *model.Spec[state]) {
			spec.Done = func(s *state) bool { return s.Managers[0] != twophase.Working }
		},
	} {
		spec := twophase.Spec(twophase.Bounds{Managers: 7})
		change(&spec)
		want(t, explore.Spec(t.Context(), spec, explore.Options{}), checker.Error, "not symmetric in Manager: after the last step below, "+culprit)
	}
}

// Paxos has few renamings, and these favours show only in states that are tried under just one.
func TestFalseSymmetryIsRefusedLateInASearch(t *testing.T) {
	type state = paxos.State
	late := func(s *state) bool {
		return s.Rounds[0].Voted.Len() > 1 && s.Rounds[1].Voted.Len() > 1 && s.Rounds[2].Voted.Len() > 0
	}
	for name, favour := range map[string]func(*state){
		"an acceptor": func(s *state) { s.Rounds[2].Voted.Add(0) },
		"a value": func(s *state) {
			s.Acceptors[0].LastVote.Value, s.Acceptors[1].LastVote.Value, s.Acceptors[2].LastVote.Value = paxos.X, paxos.X, paxos.X
		},
	} {
		t.Run(name, func(t *testing.T) {
			spec := paxos.Spec(paxos.Bounds{Ballots: 3})
			spec.Actions = append(spec.Actions, model.Do("Favour", func(s *state, t *model.Step) {
				if t.Need("it is late", late(s)) {
					favour(s)
				}
			}))
			got := explore.Spec(t.Context(), spec, explore.Options{})
			if want(t, got, checker.Error, "the action Favour behaves differently"); got.States < 4096 {
				t.Errorf("the favour showed after only %d states", got.States)
			}
		})
	}
}

// An action that takes the first of some identifiers leads to the same family under every naming.
func TestChoosingTheFirstOfEqualsIsSymmetric(t *testing.T) {
	type pool struct {
		Jobs [8]uint8 `index:"peer"`
	}
	spec := specOf(func(s *pool, _ *model.Step) {
		if least := slices.Min(s.Jobs[1:4]); least < 5 {
			s.Jobs[1+slices.Index(s.Jobs[1:4], least)]++
		}
	})
	spec.Symmetries = model.Symmetries(model.Interchangeable(peers...))
	if got := explore.Spec(t.Context(), spec, explore.Options{}); got.Verdict != checker.OK || got.States != 16 {
		t.Errorf("got %s (%s) with %d states, want ok with 16", got.Verdict, got.Reason, got.States)
	}
}

func TestSymmetryIsLeftOffForLiveness(t *testing.T) {
	spec := twophase.Spec(twophase.Bounds{Managers: 3})
	spec.Rules = append(spec.Rules, model.LeadsTo("trivial", spec.Done, spec.Done))
	if got := explore.Spec(t.Context(), spec, explore.Options{}); got.States != 288 || got.Symmetry != "" || len(got.Notes) != 1 {
		t.Errorf("got %d states, reduced by %q, with the notes %q", got.States, got.Symmetry, got.Notes)
	}
}

func TestMisdeclaredSymmetry(t *testing.T) {
	for reason, symmetries := range map[string][]model.Symmetry{
		"gossip.Moods has no element for the peer 4": {model.Interchangeable[peer](1, 4)},
		"a type of their own":                        {model.Interchangeable[uint8](1, 2)},
		"declared once":                              {model.Interchangeable(peers...), model.Interchangeable(peers...)},
		"20 interchangeable identifiers at most":     {model.Interchangeable(model.Range[peer](21)...)},
	} {
		spec := specOf(func(*gossip, *model.Step) {})
		spec.Symmetries = symmetries
		want(t, explore.Spec(t.Context(), spec, explore.Options{}), checker.Error, reason)
	}
}
