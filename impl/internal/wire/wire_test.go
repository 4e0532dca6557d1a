package wire_test

import (
	"bytes"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// stored has a field of each type that goes into a log or a store.
type stored struct {
	Request   retry.Request
	Operation wire.Operation
	Order     wire.Order
	Refusal   wire.Refusal
	Directory wire.Directory
	Amendment wire.Amendment
	Message   takeover.Message
	Record    takeover.Record
	Command   takeover.Command
	Placement takeover.Placement
	Table     bootstrap.Table
	Registry  registration.Command
	Node      registration.NodeRecord
	Task      registration.Task
	Slot      registration.Record
	Result    api.TaskResult
	Step      histories.Step
}

// describe lists each field, and each value of an enumeration that has names.
func describe(path string, t reflect.Type) (lines []string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice:
		return describe(path, t.Elem())
	case reflect.Struct:
		for field := range t.Fields() {
			lines = append(lines, describe(strings.TrimPrefix(path+"."+field.Name, "."), field.Type)...)
		}
		return lines
	default:
		return []string{strings.Join(append([]string{path, t.Kind().String()}, names(t)...), " ")}
	}
}

func names(t reflect.Type) (names []string) {
	defer func() { _ = recover() }() // past the last value
	for n := range 16 {
		if t.Kind() == reflect.Uint8 && t.Implements(reflect.TypeFor[fmt.Stringer]()) {
			name := reflect.ValueOf(n).Convert(t).Interface().(fmt.Stringer).String()
			if n == 0 || !slices.Contains([]string{"unknown", "invalid"}, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// A stored field that is renamed would be read as zero without any error.
func TestStoredFieldsKeepTheirNames(t *testing.T) {
	want, _ := os.ReadFile("testdata/stored-fields.txt")
	if diff := cmp.Diff(string(want), strings.Join(describe("", reflect.TypeFor[stored]()), "\n")+"\n"); diff != "" {
		t.Errorf("add a new field to testdata/stored-fields.txt; any other change needs a new format and a migration (-file +code):\n%s", diff)
	}
}

func TestKeysKeepTheirShardsAndSpreadEvenly(t *testing.T) {
	var got []int
	for _, key := range []string{"a", "b", "ada", "\x00\xff"} {
		got = append(got, wire.ShardOf("users", key, 4096))
	}
	if diff := cmp.Diff([]int{1440, 2472, 3219, 784}, got); diff != "" {
		t.Errorf("stored keys would no longer be found (-want +got):\n%s", diff)
	}
	counts := make([]int, 16)
	for i := range 16_000 {
		counts[wire.ShardOf("t", fmt.Sprint("user", i), len(counts))]++
	}
	if slices.Min(counts) < 850 || slices.Max(counts) > 1150 {
		t.Errorf("the shards got %v keys", counts)
	}
}

func FuzzFrame(f *testing.F) {
	f.Add(wire.Frame{Kind: wire.RequestKind, Clock: 300, Body: wire.Encode(retry.Request{Body: []byte("\xff")})}.Append(nil))
	f.Add([]byte{1, 0x80})
	f.Fuzz(func(t *testing.T, input []byte) {
		frame, err := wire.ParseFrame(input)
		if err != nil {
			return
		}
		again, err := wire.ParseFrame(frame.Append(nil))
		if err != nil || again.Kind != frame.Kind || again.Clock != frame.Clock || !bytes.Equal(again.Body, frame.Body) {
			t.Errorf("%+v came back as %+v: %v", frame, again, err)
		}
		if wire.ParseRefusal(frame.Body).Unwrap() == nil {
			t.Error("a refusal has no cause")
		}
	})
}
