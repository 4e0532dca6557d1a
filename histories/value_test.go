package histories_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/histories"
)

// spellings lists, under each value, other ways to write it.
var spellings = map[histories.Value][]string{
	histories.Nil:              {"nil", "null"},
	"4":                        {"+4", "4N", "4.0", " 4 "},
	`"4"`:                      {`"\u0034"`},
	"18446744073709551617":     {"18446744073709551617N"},
	`[1 nil "a\"\n"]`:          {`[1,null,"a\"\n"]`, "(1, nil #_2 \"a\\\"\n\") "},
	`["é😀" :k]`:                {`["\u00e9\ud83d\ude00" :k]`},
	`{"a" 1, "b" [2]}`:         {`{"b":[2],"a":1}`, `{"b" (2) "a" 1}`},
	"#{1, 2}":                  {"#{2, 1}"},
	`#uuid "1"`:                {`#uuid  "1"`},
	`[##Inf 1/2 \] #:a {1 2}]`: {`[##Inf, 1/2, \], #:a{1 2}]`},
}

func TestEqualValuesHaveEqualText(t *testing.T) {
	for want, texts := range spellings {
		for _, text := range append(texts, want.String()) {
			if got, err := histories.ParseValue(text); got != want || err != nil {
				t.Errorf("ParseValue(%s) = %s, %v; want %s", text, got, err, want)
			}
		}
	}
	for _, text := range []string{"", "[1", "1 2", "}", `\`} {
		if got, err := histories.ParseValue(text); err == nil {
			t.Errorf("ParseValue(%s) = %s, want an error", text, got)
		}
	}
}

func TestParts(t *testing.T) {
	first, second, _ := must(histories.ParseValue(`["a ]" {:x nil, :y [1 2]}]`)).Pair()
	text, _ := first.Text()
	entries, _ := second.Map()
	if want := map[histories.Value]histories.Value{":x": histories.Nil, ":y": "[1 2]"}; text != "a ]" || !cmp.Equal(entries, want) {
		t.Errorf("got %q and %v", text, entries)
	}
	if _, isInt := histories.Quote("4").Int(); isInt {
		t.Error(`"4" is a number`)
	}
}

func TestTablePrintsStringsBare(t *testing.T) {
	for column, want := range map[string]histories.Value{"x 0 y": `"x 0 y"`, "x": `"x"`, "": `""`, "7": "7", ":k": ":k", "nil": histories.Nil} {
		if got := must(read(t, "0\t:invoke\t:put\t"+column+"\n")).Operations[0].Input; got != want {
			t.Errorf("%q is read as %s, want %s", column, got, want)
		}
	}
}

// Canonical text must read back as itself, or splitting a pair could change a value.
func FuzzValue(f *testing.F) {
	for _, texts := range spellings {
		f.Add(texts[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := histories.ParseValue(text)
		if err != nil || strings.Contains(text, "#<") { // old Clojure objects have no defined end
			return
		}
		if first, second, _ := histories.Value("[" + value.String() + " " + value.String() + "]").Pair(); first != value || second != value {
			t.Errorf("%q is %s, but in a pair %s and %s", text, value, first, second)
		}
	})
}
