package deep

import (
	"bytes"
	"flag"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

// TestMain gives rapid a fixed seed and more cases, which flags on the command line override.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "3000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type tree struct {
	text     [2]string
	numbers  []int8
	children map[string]*tree
	boxed    interface{ size() int }
}

type (
	list      []bool
	otherList []bool
)

func (l list) size() int      { return len(l) }
func (l otherList) size() int { return len(l) }

// randomTree draws from few values, so that two trees are often equal or nearly so.
func randomTree(t *rapid.T, depth int) *tree {
	text := rapid.SampledFrom([]string{"", "a"})
	node := &tree{text: [2]string{text.Draw(t, ""), text.Draw(t, "")}, numbers: rapid.SliceOfN(rapid.Int8Range(0, 1), 0, 1).Draw(t, "")}
	switch rapid.IntRange(0, 5).Draw(t, "") {
	case 1:
		node.boxed = list{false}
	case 2:
		node.boxed = otherList{false}
	case 3:
		if node.children = map[string]*tree{"x": nil}; depth > 0 {
			node.children[text.Draw(t, "")] = randomTree(t, depth-1)
		}
	}
	return node
}

func (t *tree) scramble() {
	if t == nil {
		return
	}
	clear(t.numbers)
	if l, ok := t.boxed.(list); ok {
		l[0] = true
	}
	for _, child := range t.children {
		child.scramble()
	}
	clear(t.children)
	t.text[0] = "scrambled"
}

func TestKeysAreEqualOnlyForEqualValues(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := randomTree(t, 2), randomTree(t, 2)
		equal := cmp.Equal(a, b, cmp.AllowUnexported(tree{}), cmpopts.EquateEmpty())
		if bytes.Equal(AppendKey(nil, a), AppendKey(nil, b)) != equal {
			t.Fatalf("the values are equal: %t, but the keys say otherwise", equal)
		}
	})
}

func TestACloneIsEqualAndSharesNothing(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		original := randomTree(t, 3)
		key, clone := AppendKey(nil, original), Clone(original)
		if original.scramble(); !bytes.Equal(key, AppendKey(nil, clone)) {
			t.Fatal("the clone differs from what the original was")
		}
	})
}

func TestSharedPointersAndCycles(t *testing.T) {
	leaf := &tree{}
	shared := &tree{children: map[string]*tree{"a": leaf, "b": leaf}}
	if apart := (&tree{children: map[string]*tree{"a": {}, "b": {}}}); bytes.Equal(AppendKey(nil, shared), AppendKey(nil, apart)) {
		t.Error("sharing must show in the key, since it changes what a write does")
	}
	shared.children["self"] = shared
	if clone := Clone(shared); clone.children["a"] != clone.children["b"] || clone.children["a"] == leaf || clone.children["self"] != clone {
		t.Error("the clone has another shape")
	}
}

func TestIgnoredFields(t *testing.T) {
	type core struct {
		log func() `explore:"ignore"`
	}
	if clone := Clone(core{func() {}}); clone.log == nil || !bytes.Equal(AppendKey(nil, clone), AppendKey(nil, core{})) {
		t.Error("an ignored field must be copied, and be no part of the key")
	}
}
