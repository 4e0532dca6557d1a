package cli_test

import (
	"context"
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/cli"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/model/twophase"
)

func commits() cli.Program {
	return cli.Program{Name: "commits", Protocols: []protocol.Protocol{protocol.New(twophase.Definition, "spec")}}
}

func run(t *testing.T, p cli.Program, status int, args ...string) string {
	t.Helper()
	var output strings.Builder
	if got := p.Run(t.Context(), args, &output, &output); got != status {
		t.Errorf("%s exits with %d, want %d:\n%s", args, got, status, &output)
	}
	return output.String()
}

func TestAProgramSpeaksOfItself(t *testing.T) {
	output := run(t, commits(), 1, "check", "twophase", "--waive", "LearnCommit: Commit was sent")
	for _, command := range []string{"help", "verify", "check", "replay", "bugs", "guards", "docs"} {
		output += run(t, commits(), 0, command, "--help")
	}
	for _, want := range []string{"replay: commits check twophase --waive", "  commits check twophase --set managers=6\n"} {
		if !strings.Contains(output, want) {
			t.Errorf("the output lacks %q", want)
		}
	}
	if strings.Contains(output, "handoff") || strings.Contains(output, "BUG") {
		t.Errorf("the output speaks of what the program lacks:\n%s", output)
	}
}

func TestVerifyCountsEveryClaim(t *testing.T) {
	p := commits()
	if output := run(t, p, 0, "verify"); strings.Contains(output, "conformance") {
		t.Errorf("a spec without cores has a claim about them:\n%s", output)
	}
	p.Campaigns = []protocol.Campaign{{Claim: "soak", Run: func(context.Context, []protocol.Protocol, explore.Options) []protocol.Claim {
		return []protocol.Claim{{Claim: "soak", Result: checker.Result{Verdict: checker.Violation}}}
	}}}
	run(t, p, 1, "verify")
	run(t, cli.Program{Name: "empty"}, 3, "verify")
}
