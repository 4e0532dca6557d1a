package model_test

import (
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/model"
)

type note struct {
	To    uint8
	Level uint32 `model:"watermark"`
}

type post struct {
	Heard  uint32
	Notes  model.Network[note, [3]note]
	Faults model.Faults
}

// successors lists each step from a state with what it leaves in flight and in the budgets.
func successors(t *testing.T, from post) (steps []string) {
	machine, err := model.Spec[post]{Actions: model.Actions(model.Receive("Hear", func(s *post, t *model.Step, m note) {
		if t.Need("it is for me", m.To == 0) {
			s.Heard = m.Level
		}
	}))}.Compile()
	if err != nil {
		t.Fatal(err)
	}
	for _, move := range machine.Moves {
		var out model.Successors[post]
		move.Expand(&from, &out)
		for i, next := range out.States() {
			parts := []string{move.Describe(&from, int(out.Ways()[i].Index)).Action}
			for _, field := range model.Fields(&next)[1:] {
				if !field.Zero {
					parts = append(parts, strings.TrimPrefix(field.Name, "Faults."))
				}
			}
			steps = append(steps, strings.Join(parts, " "))
		}
	}
	return steps
}

func TestNetworkFaults(t *testing.T) {
	for name, test := range map[string]struct {
		faults model.Faults
		sent   note
		want   []string
	}{
		"none":    {want: []string{"Hear(to=0, level=0)"}},
		"refused": {sent: note{To: 1}},
		"a loss": {faults: model.Faults{Losses: 1},
			want: []string{"Hear(to=0, level=0) Losses", "Lose note(to=0, level=0)"}},
		"a duplicate": {faults: model.Faults{Duplicates: 1},
			want: []string{"Hear(to=0, level=0) Duplicates", "Hear(to=0, level=0) note(to=0, level=0)"}},
		"any duplicates": {faults: model.Faults{Duplicates: model.Unlimited},
			want: []string{"Hear(to=0, level=0) note(to=0, level=0) Duplicates"}},
		"a watermark": {sent: note{Level: 1},
			want: []string{"Hear(to=0, level=0) note(to=0, level=1)", "Hear(to=0, level=1)"}},
	} {
		from := post{Faults: test.faults}
		from.Notes.Send(new(model.Step), test.sent)
		if diff := cmp.Diff(test.want, successors(t, from)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestOrderRepeatsAndPaddingLeaveNoTrace(t *testing.T) {
	notes := []note{{2, 0}, {0, 5}, {1, 0}, {0, 3}, {2, 0}}
	var forwards, backwards post
	for i := range notes {
		(*[8]byte)(unsafe.Pointer(&notes[i]))[1] = byte(9 - i)
		forwards.Notes.Send(new(model.Step), notes[i])
	}
	for _, m := range slices.Backward(notes) {
		backwards.Notes.Send(new(model.Step), m)
	}
	if got := model.Fields(&forwards); forwards != backwards || got[1].Name != "note(to=0, level=5)" {
		t.Errorf("got %v and %v", got, model.Fields(&backwards))
	}
}
