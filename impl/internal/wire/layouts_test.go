package wire_test

import (
	"fmt"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// fill gives each field a value of its own.
func fill(v reflect.Value, count *uint64) {
	switch *count++; v.Kind() {
	case reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), count)
		}
	case reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), 2, 2))
		fill(v.Index(0), count)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(v.Elem(), count)
	case reflect.Int:
		v.SetInt(int64(*count))
	case reflect.String:
		v.SetString(fmt.Sprint(*count))
	case reflect.Bool:
		v.SetBool(true)
	default:
		v.SetUint(*count)
	}
}

// packed is the checks of one packed type.
type packed struct {
	name   string
	sample []byte
	whole  func(*testing.T)
	reread func(*testing.T, []byte)
}

func packedAs[T any]() packed {
	var sample T
	fill(reflect.ValueOf(&sample).Elem(), new(uint64))
	comesBack := func(t *testing.T, value T) {
		encoded := wire.Encode(&value)
		again, err := wire.Decode[T](encoded)
		clear(encoded)
		if diff := cmp.Diff(value, again); err != nil || diff != "" {
			t.Errorf("%v (-written +read):\n%s", err, diff)
		}
	}
	return packed{
		name: fmt.Sprintf("%T", sample), sample: wire.Encode(sample),
		whole: func(t *testing.T) {
			comesBack(t, sample)
			encoded := append(wire.Encode(sample), 0)
			for size := range len(encoded) + 1 {
				if _, err := wire.Decode[T](encoded[:size]); (err == nil) != (size == len(encoded)-1) {
					t.Errorf("%d of %d bytes gave %v", size, len(encoded)-1, err)
				}
			}
		},
		reread: func(t *testing.T, input []byte) {
			if value, err := wire.Borrow[T](input); err == nil {
				comesBack(t, value)
			}
		},
	}
}

var packedTypes = []packed{
	packedAs[retry.Request](), packedAs[retry.Reply](), packedAs[wire.Operation](), packedAs[wire.Lookup](),
	packedAs[takeover.Message](), packedAs[takeover.Record](), packedAs[takeover.Mutation](),
	packedAs[wire.Report](), packedAs[wire.Tidings](),
}

func TestLayoutsHaveEveryField(t *testing.T) {
	for _, p := range packedTypes {
		t.Run(p.name, p.whole)
	}
}

func TestLayoutsKeepTheirBytes(t *testing.T) {
	var got strings.Builder
	for _, p := range packedTypes {
		fmt.Fprintf(&got, "%s %x\n", p.name, p.sample)
	}
	want, _ := os.ReadFile("testdata/layouts.txt")
	if diff := cmp.Diff(string(want), got.String()); diff != "" {
		t.Errorf("a new layout needs a new format and a migration (-file +code):\n%s", diff)
	}
}

func FuzzLayouts(f *testing.F) {
	for _, p := range packedTypes {
		f.Add(p.sample)
	}
	f.Add([]byte("\x01\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"))
	f.Fuzz(func(t *testing.T, input []byte) {
		for _, p := range packedTypes {
			p.reread(t, input)
		}
	})
}
