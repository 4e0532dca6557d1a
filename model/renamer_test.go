package model_test

import (
	"slices"
	"testing"
	"unsafe"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/model"
)

type member uint8

// club has padding, and ends within a word.
type club struct {
	Chair   member
	Friends [12]model.Set[member] `index:"member"`
	Votes   [12]member            `index:"member"`
	Funds   uint8
}

func drawClubs(t *rapid.T, members []member) []club {
	anyone := rapid.SampledFrom(append([]member{0, 11}, members...))
	var c club
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) club {
		switch who, whom := anyone.Draw(t, "who"), anyone.Draw(t, "whom"); rapid.IntRange(0, 3).Draw(t, "change") {
		case 0:
			c.Chair = who
		case 1:
			c.Friends[who].Add(whom)
		case 2:
			c.Votes[who] = whom
		default:
			c.Funds = rapid.Uint8().Draw(t, "funds")
		}
		return c
	}), 2, 12).Draw(t, "clubs")
}

func TestRenamingKeepsHashesAndForetellsMarks(t *testing.T) {
	for name, members := range map[string][]member{"few": {1, 2, 3}, "many": {1, 2, 3, 4, 5}, "beyond a set's low byte": {6, 7, 8}} {
		t.Run(name, rapid.MakeCheck(func(t *rapid.T) {
			machine, err := model.Spec[club]{Symmetries: model.Symmetries(model.Interchangeable(members...))}.Compile()
			if err != nil {
				t.Fatal(err)
			}
			renamer, clubs := machine.Renamer(), drawClubs(t, members)
			renamings := rapid.Uint64Range(0, renamer.Renamings()-1)
			from, successors := &clubs[len(clubs)/2], clubs

			for i := range clubs {
				(*[2]byte)(unsafe.Pointer(&clubs[i]))[1] = byte(i) // padding
			}
			renamer.Choose(renamings.Draw(t, "renaming"))
			hashes, _ := renamer.AppendHashes(nil, from, successors)
			if rapid.Bool().Draw(t, "choose again") {
				renamer.Choose(renamings.Draw(t, "renaming"))
			}
			marks := slices.Clone(renamer.RenamedMarks(from, successors))

			twins, other := make([]club, len(clubs)), machine.Renamer()
			for i := range clubs {
				renamer.Rename(&twins[i], &clubs[i])
			}
			twinHashes, _ := other.AppendHashes(nil, &twins[len(clubs)/2], twins)
			if diff := cmp.Diff(hashes, twinHashes) + cmp.Diff(marks, other.AppendMarks(nil, &twins[len(clubs)/2], twins)); diff != "" {
				t.Fatalf("hashes or marks (-foretold +of the twins):\n%s", diff)
			}
			for i := range clubs {
				if (marks[i] == 0) != (clubs[i] == *from) || (marks[i] == marks[0]) != (clubs[i] == clubs[0]) {
					t.Fatalf("the marks %x do not tell step %d apart", marks, i)
				}
			}
		}))
	}
}
