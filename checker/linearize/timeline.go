package linearize

import (
	"html"
	"io"
	"slices"
	"time"

	"github.com/anishathalye/porcupine"
)

// timeline has Porcupine draw a few operations of one key.
type timeline = func(io.Writer) error

// caption is how an operation appears on a timeline.
type caption struct {
	op                    int // its place among the captions
	client, text, details string
}

func (k *key[S, I, O]) captions(ops []int) []caption {
	captions := make([]caption, len(ops))
	for i, index := range ops {
		op := k.ops[index]
		c := caption{op: i, client: op.Client, text: k.describe(op), details: k.label() + where(op, "") + ", " + duration(op)}
		if op.Client != "" { // Porcupine only numbers its rows
			c.text = clip(op.Client) + ": " + c.text
		}
		if op.Outcome == InDoubt {
			c.text += " (in doubt)"
		}
		captions[i] = c
	}
	return captions
}

// timeline draws sorted operations from a state. It copies them, so as not to keep the history alive.
func (k *key[S, I, O]) timeline(start S, ops []int) timeline {
	if len(ops) == 0 {
		return nil
	}
	excerpt := &key[S, I, O]{model: k.model}
	for _, op := range ops {
		excerpt.ops = append(excerpt.ops, new(*k.ops[op]))
	}
	p := excerpt.problem()
	p.initial = start
	return newTimeline(p, k.captions(ops), show[S])
}

// timelineOf draws sorted operations as they are in the evidence.
func (k *key[S, I, O]) timelineOf(ev evidence, ops []int) timeline {
	spans, accesses := make([]span, len(ops)), make([]access, len(ops))
	names := map[value]string{initialValue: show(k.model.Initial)}
	for i, op := range ops {
		if spans[i], accesses[i] = k.register.spans[op], ev[op]; ev[op].leaves != none {
			names[ev[op].leaves] = show(k.states[ev[op].leaves])
		}
	}
	p := registerProblem(spans, accesses)
	return newTimeline(&p, k.captions(ops), func(v value) string { return names[v] })
}

// newTimeline escapes states and details, which Porcupine writes into tooltips as HTML.
// It writes captions as text.
func newTimeline[S comparable](p *problem[S], captions []caption, describe func(S) string) timeline {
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
	return func(w io.Writer) error {
		const patience = 2 * time.Second // it draws the orders that it has found by then
		_, info := porcupine.CheckOperationsVerbose(model, lanes(p.spans, captions), patience)
		return porcupine.Visualize(model, info, w)
	}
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
