package protocol

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/checker/report"
)

// What an exploration is of, as its command is named.
const (
	ofSpec  = "check"
	ofCores = "explore"
)

// SaveCheck writes the trace of a result of Check as a history, which replay steps through.
func (p Protocol) SaveCheck(out io.Writer, result checker.Result, v Variant) error {
	return p.save(out, result, ofSpec, v)
}

// SaveExplore is SaveCheck for a result of Explore.
func (p Protocol) SaveExplore(out io.Writer, result checker.Result) error {
	return p.save(out, result, ofCores, Variant{})
}

// save writes every bound, so that the file outlives a change of the defaults.
func (p Protocol) save(out io.Writer, result checker.Result, verb string, v Variant) error {
	parameters := map[string]string{
		"command": verb, "spec": p.Name, "bounds": report.Bounds(result.Bounds), "bug": v.Bug, "waive": strings.Join(v.Waive, "\n"),
	}
	maps.DeleteFunc(parameters, func(_, value string) bool { return value == "" })
	return replay.WriteCounterexample(out, result, parameters)
}

func follower(protocols []Protocol) replay.Follower {
	return func(ctx context.Context, parameters map[string]string, steps []checker.Step) checker.Result {
		p, err := Find(parameters["spec"], protocols)
		if err != nil {
			return checker.Result{Verdict: checker.Unknown, Reason: "the counterexample is of another spec: " + err.Error()}
		}
		v := Variant{Bug: parameters["bug"], Set: map[string]int{}}
		v.Waive = strings.FieldsFunc(parameters["waive"], func(r rune) bool { return r == '\n' })
		for bound := range strings.FieldsSeq(parameters["bounds"]) {
			name, value, _ := strings.Cut(bound, "=")
			if v.Set[name], err = strconv.Atoi(value); err != nil {
				return checker.Result{Verdict: checker.Error, Reason: fmt.Sprintf("the header's bound %q is not name=number", bound)}
			}
		}
		options := explore.Options{Workers: 1, Follow: append([]checker.Step{}, steps...)}
		if parameters["command"] == ofCores {
			return p.Explore(ctx, v.Set, options)
		}
		return p.Check(ctx, v, options)
	}
}

// withReplay names a result and, to a violation, adds the command that finds it again.
func (p Protocol) withReplay(result checker.Result, verb string, v Variant, options explore.Options) checker.Result {
	if result.Subject = p.Name; result.Verdict != checker.Violation || options.Follow != nil {
		return result
	}
	command := []string{p.Program, verb, p.Name}
	if v.Bug != "" {
		command = append(command, "--bug", v.Bug)
	}
	for _, guard := range v.Waive {
		command = append(command, "--waive", guard)
	}
	for _, name := range slices.Sorted(maps.Keys(v.Set)) {
		command = append(command, "--set", fmt.Sprintf("%s=%d", name, v.Set[name]))
	}
	if options.Walks > 0 {
		command = append(command, fmt.Sprint("--walks=", result.Runs), fmt.Sprint("--seed=", options.Seed))
	}
	if options.Walks > 0 && options.WalkSteps > 0 && options.WalkSteps != explore.DefaultWalkSteps {
		command = append(command, fmt.Sprint("--walk-steps=", options.WalkSteps))
	}
	result.Replay = report.Command(command...)
	return result
}
