package scratch_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/checker/internal/scratch"
)

func TestMapAgreesWithOneInMemoryAsItGrows(t *testing.T) {
	const keys = 20_000
	var onDisk scratch.Map
	defer onDisk.Close()
	want, random := map[string]string{}, rand.New(rand.NewPCG(1, 1))
	for batch := range 200 {
		entries := make([]scratch.Entry, random.IntN(300))
		for i := range entries {
			key, value := fmt.Sprint(random.IntN(keys)), fmt.Sprint(batch, i, strings.Repeat("x", random.IntN(50)))
			entries[i], want[key] = scratch.Entry{Key: key, Value: []byte(value)}, value
		}
		if err := onDisk.Put(entries); err != nil {
			t.Fatal(err)
		}
	}
	got := map[string]string{}
	for key := range keys {
		if value, err := onDisk.Get(fmt.Sprint(key)); err != nil {
			t.Fatal(err)
		} else if value != nil {
			got[fmt.Sprint(key)] = string(value)
		}
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAMapThatCannotBeReadDoesNotSeemEmpty(t *testing.T) {
	var m scratch.Map
	if err := m.Put([]scratch.Entry{{Key: "k", Value: []byte("v")}}); err != nil {
		t.Fatal(err)
	}
	m.Close()
	if value, err := m.Get("k"); err == nil {
		t.Errorf("got %q and no error", value)
	}
}
