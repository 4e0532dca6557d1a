package transport

import (
	"bytes"
	"slices"
	"testing"
)

func encode(frames ...[]byte) []byte {
	batch := outgoing{data: new([]byte)}
	for _, frame := range frames {
		batch.add(frame)
	}
	return *batch.data
}

func TestOutboxMakesBatchesThatAreAccepted(t *testing.T) {
	want := append(make([][]byte, 2*batchFrames), make([]byte, batchBytes), []byte("a"), []byte("b"))
	out := newOutbox(2 * batchBytes)
	for _, frame := range want {
		out.push(frame)
	}
	if out.push(make([]byte, batchBytes)) {
		t.Error("the queue is unbounded")
	}
	var got [][]byte
	var sizes []int
	for batch := out.pop(); batch.frames > 0; batch = out.pop() {
		in := incoming{maxFrame: batchBytes}
		if err := in.decode(*batch.data); err != nil {
			t.Fatal(err)
		}
		got, sizes = append(got, in.frames...), append(sizes, batch.frames)
	}
	if !slices.EqualFunc(got, want, bytes.Equal) || !slices.Equal(sizes, []int{batchFrames, batchFrames, 1, 2}) || out.bytes != 0 {
		t.Errorf("got batches of %v frames, with %d bytes left", sizes, out.bytes)
	}
}

func TestAPoolBoundsOutboxesTogether(t *testing.T) {
	shared := &pool{limit: 3 << 20}
	hog, other, large := newOutbox(8<<20), newOutbox(8<<20), make([]byte, 1<<20)
	hog.pool, other.pool = shared, shared
	for hog.push(large) {
	}
	if hog.bytes > 3<<20 || other.push(large) || !other.push([]byte("small")) {
		t.Errorf("with a full pool, one holds %d bytes and the other %d", hog.bytes, other.bytes)
	}
	hog.pop()
	hog.clear()
	if other.pop(); shared.bytes.Load() != 0 || !other.push(large) {
		t.Errorf("the pool has not got its room back: it holds %d bytes", shared.bytes.Load())
	}
}

func FuzzBatch(f *testing.F) {
	f.Add(encode([]byte("one"), nil, make([]byte, 200)))
	f.Add(append(bytes.Repeat([]byte{0xff}, 9), 1))
	f.Fuzz(func(t *testing.T, data []byte) {
		first, second := incoming{maxFrame: 256}, incoming{maxFrame: 256}
		if first.decode(data) != nil {
			return
		}
		if err := second.decode(encode(first.frames...)); err != nil || !slices.EqualFunc(first.frames, second.frames, bytes.Equal) {
			t.Fatalf("the frames changed: %v", err)
		}
		for _, frame := range first.frames {
			if cap(frame) != len(frame) || len(frame) > 256 {
				t.Fatalf("a frame of %d bytes reaches over %d", len(frame), cap(frame))
			}
		}
	})
}
