package linearize

import (
	"html"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

// Timeline is a few operations of one key, to be drawn by Porcupine. The zero value has none.
type Timeline struct {
	draw func(io.Writer) error
}

// caption is how an operation appears on a timeline.
type caption struct {
	op                    int
	client, text, details string
}

func (k *key[S, I, O]) captions(ops []int) []caption {
	captions := make([]caption, len(ops))
	for i, index := range ops {
		op := k.ops[index]
		details := strings.TrimSpace(k.label() + clip(op.Client) + " " + where(op, "") + ", " + duration(op))
		captions[i] = caption{op: index, client: op.Client, text: k.describe(op), details: details}
		if op.Client != "" { // Porcupine only numbers its rows
			captions[i].text = clip(op.Client) + ": " + captions[i].text
		}
		if op.Outcome == InDoubt {
			captions[i].text += " (in doubt)"
		}
	}
	return captions
}

// opening is the timeline of how a legal key begins.
func (k *key[S, I, O]) opening() Timeline {
	ops := slices.Sorted(slices.Values(k.order))
	head := &key[S, I, O]{name: k.name, model: k.model}
	for i, op := range ops { // copies, so that the report does not keep the history alive
		head.ops, ops[i] = append(head.ops, new(*k.ops[op])), i
	}
	return newTimeline(head.problem(), head.captions(ops), show[S])
}

// newTimeline escapes states and details, which Porcupine writes into tooltips as HTML.
// It writes captions as text.
func newTimeline[S comparable](p *problem[S], captions []caption, describe func(S) string) Timeline {
	model := porcupine.Model{
		Init: func() any { return p.initial },
		Step: func(state, input, _ any) (bool, any) {
			op := input.(caption).op
			if next, ok := p.step(state.(S), op); ok {
				return true, next
			}
			return p.spans[op].inDoubt(), state
		},
		DescribeOperation:         func(input, _ any) string { return input.(caption).text },
		DescribeState:             func(state any) string { return html.EscapeString(describe(state.(S))) },
		DescribeOperationMetadata: func(details any) string { return html.EscapeString(details.(string)) },
	}
	return Timeline{draw: func(w io.Writer) error {
		const patience = 2 * time.Second // it draws the orders that it has found by then
		_, info := porcupine.CheckOperationsVerbose(model, lanes(p.spans, captions), patience)
		return porcupine.Visualize(model, info, w)
	}}
}

// lanes gives each client a row, or several if its operations overlap. The captions are sorted by call.
func lanes(spans []span, captions []caption) []porcupine.Operation {
	type lane struct {
		client string
		until  int64
	}
	var rows []lane
	end := int64(beginning)
	for _, c := range captions {
		if end = max(end, spans[c.op].call); !spans[c.op].inDoubt() {
			end = max(end, spans[c.op].ret)
		}
	}
	operations := make([]porcupine.Operation, len(captions))
	for i, c := range captions {
		s := spans[c.op]
		row := slices.IndexFunc(rows, func(l lane) bool { return l.client == c.client && l.until < s.call })
		if row < 0 {
			row, rows = len(rows), append(rows, lane{client: c.client})
		}
		rows[row].until = s.ret
		operations[i] = porcupine.Operation{ClientId: row, Input: c, Call: s.call, Return: min(s.ret, end+1), Metadata: c.details}
	}
	return operations
}
