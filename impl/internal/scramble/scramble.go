// Package scramble turns true messages into nearly true ones, for fuzz tests. Random bytes seldom get
// past a decoder, and these reach the handlers behind it.
package scramble

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

// Encoded changes a few fields of an encoded message, and now and then its bytes.
func Encoded[T any](t *rapid.T, encoded []byte) []byte {
	message, _ := wire.Decode[T](encoded) // if it was something else, the zero value is as good a start
	for range rapid.IntRange(0, 4).Draw(t, "changes") {
		change(t, reflect.ValueOf(&message).Elem())
	}
	t.Logf("scrambled to %+v", message)
	if encoded = wire.Encode(message); rapid.IntRange(0, 9).Draw(t, "damage") < 9 {
		return encoded
	}
	from := rapid.IntRange(0, len(encoded)).Draw(t, "from")
	to := rapid.IntRange(from, len(encoded)).Draw(t, "to")
	return slices.Replace(encoded, from, to, rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")...)
}

var (
	numbers = rapid.OneOf(rapid.Uint64Range(0, 16), rapid.SampledFrom([]uint64{4095, 4096, 1 << 32, math.MaxInt64, math.MaxInt64 + 1, math.MaxUint64}))
	words   = rapid.SampledFrom([]string{
		"", "masters", "m1", "n1", "n2", "n9", "g1", "g2", "g9", "s0", "s1", "s9", "s0/t", "t", "k", "task", "n9:1", "m1@", "n1@n1:1",
		"operator+x/1", "operator+\xff/1", "operator:", "\x00retry/epoch", "\x00", "\xff\n\"", strings.Repeat("long", 100), strings.Repeat("longer", 1000),
	})
)

func change(t *rapid.T, v reflect.Value) {
	switch kind := v.Kind(); {
	case !v.CanSet():
	case kind == reflect.Struct && v.NumField() > 0:
		change(t, v.Field(evenly(t, v.NumField())))
	case kind == reflect.Bool:
		v.SetBool(!v.Bool())
	case kind == reflect.String:
		v.SetString(words.Draw(t, "word"))
	case v.CanUint():
		v.SetUint(numbers.Draw(t, "number"))
	case v.CanInt():
		v.SetInt(int64(numbers.Draw(t, "number")))
	case !v.IsZero() && evenly(t, 3) == 0:
		v.SetZero()
	case kind == reflect.Pointer:
		if v.IsNil() {
			v.Set(reflect.New(v.Type().Elem()))
		}
		change(t, v.Elem())
	case kind == reflect.Slice:
		changeSlice(t, v)
	}
}

func changeSlice(t *rapid.T, v reflect.Value) {
	if v.Type().Elem().Kind() == reflect.Uint8 {
		v.SetBytes([]byte(words.Draw(t, "word")))
		return
	}
	at := evenly(t, v.Len()+1)
	if at == v.Len() {
		v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
	}
	change(t, v.Index(at))
}

// evenly draws a number below n, without rapid's leaning to the ends of a range.
func evenly(t *rapid.T, n int) int {
	return int(rapid.Uint32().Draw(t, "choice") * 2654435761 >> 8 % uint32(n))
}

// Seed gives a fuzz test that is made by [rapid.MakeFuzz] inputs that are long enough to draw from.
func Seed(f *testing.F) {
	for seed := range byte(8) {
		input := make([]byte, 2048)
		_, _ = rand.NewChaCha8([32]byte{seed}).Read(input) // it never fails
		f.Add(input)
	}
}
