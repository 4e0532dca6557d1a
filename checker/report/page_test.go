//go:build unix

package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/linearize"
	"github.com/handoff-protocols/handoff/model/sequential"
)

var starved = checker.Result{
	Subject: "lock", Verdict: checker.Violation, Rule: "a waiter gets the lock", Bounds: map[string]int{"clients": 2},
	Trace: []checker.Step{
		{Action: "Init", Changes: []checker.Change{{Field: "Holder", To: "c2"}}},
		{Actor: "client", Action: "Wait(c1)", Changes: []checker.Change{{Field: "Waiting", From: "false", To: "true"}}},
		{Actor: "client", Action: "Ask(c1)", Loop: true, Sends: []checker.Message{{Text: "Request"}}, Changes: []checker.Change{{Field: "Request", To: "in flight"}}},
		{Actor: "server", Action: "Refuse(c1)", Loop: true, Receives: []checker.Message{{Text: "Request"}}, Changes: []checker.Change{{Field: "Request", From: "in flight"}}},
	},
}

func (b *browser) want(selector string, texts ...string) {
	b.Helper()
	if diff := cmp.Diff(texts, b.visible(selector), cmpopts.EquateEmpty()); diff != "" {
		b.Errorf("%s (-want +got):\n%s", selector, diff)
	}
}

func TestPageInChromium(t *testing.T) {
	b := startBrowser(t)
	for name, test := range map[string]func(*browser){"keys": testKeys, "several results": testSeveralResults, "markup": testMarkup} {
		t.Run(name, func(t *testing.T) {
			b.T, b.faults = t, nil
			if test(b); len(b.faults) > 0 {
				t.Errorf("the browser reports %s", b.faults)
			}
		})
	}
}

func testKeys(b *browser) {
	b.open("check lock", starved)
	b.want(".broken strong", "a waiter gets the lock")
	b.want(".heads text", "client", "server")
	b.want(".looping .action", "Ask(c1)", "Refuse(c1)")
	b.want(".state td", "Holder", "c2", "Waiting", "false")

	b.press("ArrowRight")
	b.want(".told strong", "Wait(c1)")
	b.want(".changed td", "Waiting", "true")
	b.want(".arrow.current")

	b.press("ArrowDown")
	b.want(".state td", "Holder", "c2", "Waiting", "true", "Request", "in flight")
	b.want(".changed td", "Request", "in flight")
	b.want(".arrow.current", "Request")

	b.press("End", "ArrowRight") // round the loop
	b.want(".current .action", "Ask(c1)")
	b.press("Home", "ArrowLeft")
	b.want(".state td", "Holder", "c2", "Waiting", "false")
}

func testSeveralResults(b *browser) {
	passed := checker.Result{Subject: "queue", Verdict: checker.OK, States: 1200, Depth: 3, Bounds: map[string]int{"items": 4}}
	passed.Coverage = []checker.ActionCoverage{{Action: "Pop", Role: "reader", Taken: 4500, Refusals: map[string]int64{"it has items": 7, "it is open": 0}}}
	b.open("verify", passed, starved, starved)
	b.want("h1 .verdict", "violation")
	b.want(".summary tr:nth-child(2) td", "ok", "queue", "1,200 states to depth 3", "items=4", "0 ms")
	b.want(".coverage td")
	evaluate[struct{}](b, `document.querySelector(".summary a").click()`)
	b.want(".coverage td", "reader", "Pop", "4,500", "7 it has items0 it is open")
	b.want(".never", "0")
	evaluate[struct{}](b, `document.querySelectorAll(".trace")[1].focus()`)
	b.press("ArrowRight")
	b.want(".told strong", "Init", "Wait(c1)")
}

func testMarkup(b *browser) {
	const markup = `'"></svg></script><img src=x>{{.}}`
	message := []checker.Message{{Text: markup, From: markup, To: markup}}
	step := checker.Step{
		Actor: markup, Action: markup, At: markup, Notes: []string{markup}, Sends: message, Receives: message,
		Changes: []checker.Change{{Field: markup, From: markup, To: markup + "!"}},
	}
	explored := checker.Result{
		Subject: markup, Verdict: markup, Reason: markup, Rule: markup, Replay: markup, Notes: []string{markup}, Unreached: []string{markup},
		Coverage: []checker.ActionCoverage{{Action: markup, Role: markup, Refusals: map[string]int64{markup: 1}}},
		Bounds:   map[string]int{markup: 1}, Model: markup, Operations: 1, Trace: []checker.Step{{Action: "Init"}, step, step},
	}
	replayed := linearize.Check(b.Context(), sequential.KeyValue(), []linearize.Operation[sequential.KeyValueInput, string]{
		{Client: markup, Key: markup, Input: sequential.Put(markup), Return: 1},
		{Client: markup, Key: markup, Input: sequential.Get(), Call: 2, Return: 3},
	}, checker.Limits{})
	b.open(markup, explored, replayed)
	b.press("ArrowRight")
	b.want(".changed td", markup, markup+"!")
	b.want("h1 code", markup)
	b.want(".heads text", markup, markup)
	if injected := evaluate[int](b, `document.querySelectorAll("img").length`); injected > 0 {
		b.Errorf("the page has %d images", injected)
	}

	// Pointing at an operation of the timeline shows a tooltip, which Porcupine writes as HTML.
	const point = `(frame => {
		frame.querySelectorAll("rect").forEach(r => ["mouseover", "mousemove"].forEach(type => r.dispatchEvent(new MouseEvent(type))))
		return [frame.querySelectorAll("img").length + " images", ...[...frame.querySelectorAll(".tooltip")].map(e => e.textContent)]
	})(document.querySelector("iframe").contentDocument)`
	texts := evaluate[[]string](b, point)
	if !slices.Contains(texts, "0 images") || !strings.Contains(texts[len(texts)-1], "<img src=x>") {
		b.Errorf("the timeline has %q", texts)
	}
}
