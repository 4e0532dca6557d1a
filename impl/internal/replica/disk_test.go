package replica

import (
	"log/slog"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
)

// filler stores each proposal under its index.
type filler struct{ store storage.Store }

func (f filler) Apply(index uint64, data []byte) {
	f.store.Set(appendNumbers([]byte(storage.StatePrefix), index), data)
}
func (filler) Lead()            {}
func (filler) Follow()          {}
func (filler) ReadReady(uint64) {}
func (filler) Restored()        {}
func (filler) MembersChanged()  {}

// joinOnDisk fills a group of one with values of 1 KiB, and then adds a second member.
func joinOnDisk(t testing.TB, values int) (join func()) {
	w := newWorld(t, 1)
	replicas := map[string]*Replica{}
	for name, founders := range map[string][]string{"a": {"a"}, "b": nil} {
		onDisk, err := storage.Open(storage.Options{Dir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)})
		w.check(err)
		store := storage.NewBuffer(onDisk)
		replicas[name], err = New(Config{Name: name, Founders: founders, Store: store, Machine: filler{store}, Rand: w.rand,
			Send: func(to string, message []byte) { w.check(replicas[to].Receive(name, message)) }}, 0)
		w.check(err)
		t.Cleanup(func() { replicas[name].Close(); w.check(store.Close()) })
	}
	a, b := replicas["a"], replicas["b"]
	turn := func() {
		w.now += time.Millisecond
		for _, r := range []*Replica{a, b} {
			r.Advance(w.now)
			w.check(r.Flush())
		}
	}
	noise, value := rand.NewChaCha8([32]byte{}), make([]byte, 1<<10)
	for i := range values {
		if i%1000 == 0 {
			turn()
		}
		_, _ = noise.Read(value)
		w.check(a.Propose(value))
	}
	return func() {
		w.check(a.Add("b"))
		for end := w.now + 10*timeout; len(b.log.roster.voters()) < 2 && w.now < end; {
			turn()
		}
		held := 0
		for range b.store.Scan(span(storage.StatePrefix)) {
			held++
		}
		if held != values {
			t.Fatalf("the new member holds %d of %d values", held, values)
		}
	}
}

func TestJoinOnDisk(t *testing.T) { joinOnDisk(t, 5000)() }

func BenchmarkJoinOnDiskWith1GiB(b *testing.B) {
	for range b.N {
		b.StopTimer()
		join := joinOnDisk(b, 1<<20)
		b.StartTimer()
		join()
	}
}
