package review_test

import (
	"context"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/review"
	"github.com/handoff-protocols/handoff/model"
	"github.com/handoff-protocols/handoff/model/paxos"
	"github.com/handoff-protocols/handoff/model/twophase"
)

type commit = model.Definition[twophase.State, twophase.Bounds]

const keptFile = "failures/twophase.jsonl"

func smallCommit() commit {
	d := twophase.Definition
	d.Bounds.Managers = 2
	return d
}

func wantAll(t *testing.T, page string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(page, want) {
			t.Errorf("the page lacks %q:\n%s", want, page)
		}
	}
}

func mustPage[S, B any](t *testing.T, d model.Definition[S, B], site review.Site) review.Files {
	t.Helper()
	files, err := review.Page(t.Context(), d, site, explore.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestPageReadsTheSource(t *testing.T) {
	d := paxos.Definition
	d.Bounds.Ballots = 2
	d.Bugs = []model.Bug[paxos.State]{{
		ID: "<i>", Story: "<b>|*bold*", Rule: "at most one value is chosen",
		Edits: model.Edits(model.Waive[paxos.State]("Accept", "the ballot is not below the promise")),
	}}
	cores := review.Code{Folder: "core", Source: fstest.MapFS{"acceptor.go": {Data: []byte(`package core; func (a *Acceptor) hear() { a.record("Promise") }`)}}}
	wantAll(t, mustPage(t, d, review.Site{Program: "synod", Folder: "model/paxos", Cores: cores})["paxos.md"],
		"This page specifies single-decree Paxos",
		"| `Promised` | Set of Acceptor | who sent 1b |",
		"[Promise](../model/paxos/paxos.go#L",
		"the ballot is above the promise: `turn.Ballot > memory.Promise`",
		`round.allows(v.Value, 0, 1) \|\| round`,
		"| always | at most one value is chosen |",
		"`synod check paxos` finds every rule kept in **443 states**",
		`&lt;b>\|\*bold\*`,
		"<b>&lt;i&gt;, step by step</b>",
		`**It goes ahead without the guard "the ballot is not below the promise".**`,
		"| Promise | [Acceptor.hear](../core/acceptor.go) |",
		"| Accept | nothing in this package |",
	)
}

func TestDiagramsComeFromTheSteps(t *testing.T) {
	d := smallCommit()
	d.Outline = model.Outline[twophase.State]{
		Run:    []string{"Prepare(m1", "Hear"},
		Phases: map[string]func(*twophase.State) string{"manager": func(s *twophase.State) string { return s.Managers[1].String() + ";" }},
	}
	wantAll(t, mustPage(t, d, review.Site{})["twophase.md"],
		"  s0: working#59;\n  s1: prepared#59;\n",
		"  s0 --> s1: Prepare\n",
		"  note over p0: 1 Prepare\n  p0-->>p1: after 1\n  note over p1: 2 Hear\n",
	)
	for complaint, outline := range map[string]model.Outline[twophase.State]{
		`no fair steps lead to "Commit"`: {Run: []string{"Abort", "Commit"}},
		`phases for "clerk"`:             {Phases: map[string]func(*twophase.State) string{"clerk": nil}},
	} {
		d.Outline = outline
		if _, err := review.Page(t.Context(), d, review.Site{}, explore.Options{}); err == nil || !strings.Contains(err.Error(), complaint) {
			t.Errorf("got %v, want %s", err, complaint)
		}
	}
}

func TestAStoryShowsTheActionThatABugReplaces(t *testing.T) {
	d := smallCommit()
	d.Bugs = []model.Bug[twophase.State]{{
		ID: "deaf", Rule: "no manager is committed while another is aborted",
		Edits: model.Edits(model.Replace(model.ForEach("LearnAbort", (*twophase.State).LearnCommit, model.Range[twophase.Manager](2))),
			model.Waive[twophase.State]("LearnAbort", "Commit was sent")),
	}}
	wantAll(t, mustPage(t, d, review.Site{})["twophase.md"], "**It is the bug's own action.**", "  rect rgba")
}

func keeping(failures string, only bool) review.Site {
	return review.Site{Kept: review.Kept{Pages: fstest.MapFS{keptFile: {Data: []byte(failures)}}, Only: only}}
}

func TestKeptFailuresAreTakenAgain(t *testing.T) {
	d := smallCommit()
	fresh := mustPage(t, d, review.Site{})
	wantAll(t, fresh["twophase.md"], "| LearnCommit: Commit was sent | 2 | ", "**LearnCommit**", "| Hear: the coordinator is undecided | ")
	if diff := cmp.Diff(fresh, mustPage(t, d, keeping(fresh[keptFile], true))); diff != "" {
		t.Errorf("the kept failures give another page:\n%s", diff)
	}
	for name, damage := range map[string][2]string{
		"another step":  {"LearnCommit(", "LearnAbort("},
		"another rule":  {"no manager", "no clerk"},
		"other bounds":  {`"steps"`, `"set":{"managers":99},"steps"`},
		"another guard": {"Commit was sent", "Commit was lost"},
		"a torn line":   {`"]}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			damaged := strings.ReplaceAll(fresh[keptFile], damage[0], damage[1])
			if _, err := review.Page(t.Context(), d, keeping(damaged, true), explore.Options{}); err == nil {
				t.Error("it was believed")
			}
			if diff := cmp.Diff(fresh, mustPage(t, d, keeping(damaged, false))); diff != "" {
				t.Errorf("it was not mended:\n%s", diff)
			}
		})
	}
}

func TestAnInterruptedPageKeepsItsFailures(t *testing.T) {
	d := smallCommit()
	_, rest, _ := strings.Cut(mustPage(t, d, review.Site{})[keptFile], "\n")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	builds := 0
	d.Spec = func(b twophase.Bounds) model.Spec[twophase.State] {
		if builds++; builds == 3 { // after the page's own check, and before the first guard
			cancel()
		}
		return twophase.Spec(b)
	}
	files, err := review.Page(ctx, d, keeping(rest, false), explore.Options{})
	if diff := cmp.Diff(review.Files{keptFile: rest}, files); err == nil || diff != "" {
		t.Errorf("got %v\n%s", err, diff)
	}
}
