package linearize

import (
	"fmt"
	"strings"

	"github.com/handoff-protocols/handoff/checker"
)

// mostListed is how many alternatives a sentence names.
const mostListed = 6

// tell puts an explanation into words.
func (k *key[S, I, O]) tell(x explanation) checker.Result {
	op := k.ops[x.culprit]
	did := "succeeded"
	if op.Outcome == InDoubt {
		did = "must have taken effect"
	} else if result := k.result(op, op.Output); result != "" {
		did = "returned " + result
	}
	by := ""
	if op.Client != "" {
		by = " by " + clip(op.Client)
	}
	lead := fmt.Sprintf("%s%s%s %s %s%s.", k.label(), show(op.Input), by, where(op, ""), did, x.instead)
	result := verdict(checker.Violation, "%s", strings.TrimSpace(lead+"\n"+x.because))
	result.Rule, result.Timeline = Rule, x.timeline
	x.remarks[x.culprit] = "this one is impossible"
	for _, i := range x.shown {
		result.Trace = append(result.Trace, k.step(k.ops[i], x.remarks[i]))
	}
	if len(x.shown) == mostShown {
		result.Notes = append(result.Notes, fmt.Sprintf("the trace shows only the %d nearest operations", mostShown))
	}
	return result
}

func (k *key[S, I, O]) step(op *Operation[I, O], remark string) checker.Step {
	step := checker.Step{Actor: clip(op.Client), Action: k.describe(op) + " (" + duration(op) + ")"}
	if op.At.Line != 0 {
		step.At = op.At.String()
	}
	if remark != "" {
		step.Notes = []string{remark}
	}
	return step
}

func (k *key[S, I, O]) label() string {
	if k.name == "" {
		return ""
	}
	return "key " + clip(k.name) + ": "
}

// describe writes an operation with its result, such as "read → 3".
func (k *key[S, I, O]) describe(op *Operation[I, O]) string {
	if result := k.result(op, op.Output); result != "" && op.Outcome == Completed {
		return show(op.Input) + " → " + result
	}
	return show(op.Input)
}

func (k *key[S, I, O]) result(op *Operation[I, O], output O) string {
	if k.model.Result != nil {
		return clip(k.model.Result(op.Input, output))
	}
	return show(output)
}

// mention refers to an operation in a sentence about another.
func (k *key[S, I, O]) mention(op, topic int) string {
	return show(k.ops[op].Input) + " " + where(k.ops[op], k.ops[topic].At.File)
}

// where places an operation for a reader who has the given file in mind.
func where[I any, O comparable](op *Operation[I, O], file string) string {
	switch {
	case op.At.Line == 0:
		return fmt.Sprintf("at time %d", op.Call)
	case op.At.Line == op.EndLine: // the line may hold the whole history
		return fmt.Sprintf("at %s (time %d)", op.At, op.Call)
	case op.At.File == file:
		return fmt.Sprintf("on line %d", op.At.Line)
	}
	return "at " + op.At.String()
}

func duration[I any, O comparable](op *Operation[I, O]) string {
	switch {
	case op.Outcome == InDoubt && op.At.Line == op.EndLine:
		return fmt.Sprintf("in doubt from time %d", op.Call)
	case op.Outcome == InDoubt:
		return "in doubt"
	case op.EndLine > op.At.Line:
		return fmt.Sprintf("ends on line %d", op.EndLine)
	}
	return fmt.Sprintf("time %d to %d", op.Call, op.Return)
}

// either lists alternatives, such as "1, 2 or 3".
func either(texts []string) string {
	if len(texts) > mostListed+1 {
		texts = append(texts[:mostListed:mostListed], fmt.Sprintf("one of %d others", len(texts)-mostListed))
	}
	last := len(texts) - 1
	if last == 0 {
		return texts[0]
	}
	return strings.Join(texts[:last], ", ") + " or " + texts[last]
}

func show[T any](v T) string { return clip(fmt.Sprintf("%+v", v)) }

// clip shortens a text in the middle, since appended values differ at their end.
func clip(text string) string {
	const head, tail = 40, 100
	if len(text) <= head+tail+len("…") {
		return text
	}
	return strings.ToValidUTF8(text[:head], "") + "…" + strings.ToValidUTF8(text[len(text)-tail:], "")
}
