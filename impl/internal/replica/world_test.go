package replica

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"go.etcd.io/raft/v3/raftpb"
	"google.golang.org/protobuf/proto"

	"github.com/handoff-protocols/handoff/impl/internal/storage"
)

const (
	timeout = DefaultElectionTimeout
	// headerBytes is the size of a message's kind, sender and folder.
	headerBytes = 17
)

var errPowerCut = errors.New("power cut")

// world runs a group over a seeded network, and checks its rules at every step.
type world struct {
	ideal    *storage.Memory // the state after the whole history
	t        testing.TB
	rand     *rand.Rand
	now      time.Duration
	config   Config
	founders []string
	members  []*member

	inFlight []packet // by time of arrival
	loss     float64  // the share of messages lost, and the share repeated
	delay    time.Duration
	cut      map[[2]string]bool
	tap      func(packet) (keep bool)

	mayOverlap bool     // PeerDown lies, so leases mean nothing
	history    []string // every proposal that was applied anywhere
	digests    []uint32 // of the state after each
	proposed   int
	trace      uint32 // a checksum of every message and its time

	reads, restores, leads int
}

type packet struct {
	at       time.Duration
	from, to string
	message  []byte
}

func newWorld(t testing.TB, seed uint64, founders ...string) *world {
	w := &world{ideal: storage.NewMemory(), t: t, rand: rand.New(rand.NewPCG(seed, 0)), founders: founders, delay: 2 * time.Millisecond,
		cut: map[[2]string]bool{}, config: Config{Group: "g", LogEntries: 8, ChunkBytes: 64}}
	for _, name := range founders {
		w.add(name)
	}
	return w
}

func (w *world) add(name string) *member {
	m := &member{world: w, name: name, disk: &disk{Memory: storage.NewMemory()}}
	w.members = append(w.members, m)
	m.start()
	return m
}

func (w *world) member(name string) *member {
	if i := slices.IndexFunc(w.members, func(m *member) bool { return m.name == name }); i >= 0 {
		return w.members[i]
	}
	return nil
}

func (w *world) others(than *member) []*member {
	return slices.DeleteFunc(slices.Clone(w.members), func(m *member) bool { return m == than })
}

func (w *world) isolate(m *member) {
	for _, other := range w.members {
		w.cut[[2]string{m.name, other.name}], w.cut[[2]string{other.name, m.name}] = true, true
	}
}

// leader returns a running member that leads, or nil.
func (w *world) leader() *member {
	for _, m := range w.members {
		if m.leading && m.awake() {
			return m
		}
	}
	return nil
}

func (w *world) awaitLeader() *member {
	w.t.Helper()
	w.await("a leader", 10*timeout, func() bool { return w.leader() != nil })
	return w.leader()
}

func (w *world) await(what string, limit time.Duration, done func() bool) {
	w.t.Helper()
	for end := w.now + limit; !done(); w.step(end) {
		if w.now >= end {
			for _, m := range w.members {
				if m.replica != nil {
					w.t.Logf("%s: %+v %v", m.name, m.replica.Status(), m.replica.Members())
				}
			}
			w.t.Fatalf("waited %s for %s", limit, what)
		}
	}
}

func (w *world) run(period time.Duration) {
	for end := w.now + period; w.now < end; {
		w.step(end)
	}
}

// step moves to the next arrival or deadline, but not past end.
func (w *world) step(end time.Duration) {
	next := end
	if len(w.inFlight) > 0 {
		next = min(next, w.inFlight[0].at)
	}
	for _, m := range w.members {
		if m.replica != nil {
			next = min(next, max(m.dueAt(), m.pausedUntil))
		}
	}
	w.now = max(w.now, next)
	for len(w.inFlight) > 0 && w.inFlight[0].at <= w.now {
		if to := w.member(w.inFlight[0].to); to != nil && to.replica != nil {
			to.inbox = append(to.inbox, w.inFlight[0])
		}
		w.inFlight = w.inFlight[1:]
	}
	for _, m := range w.members {
		if m.awake() && m.dueAt() <= w.now {
			m.do(func(*Replica) {})
		}
	}
}

func (w *world) send(p packet) {
	w.trace = crc32.Update(w.trace+uint32(w.now), crc32.IEEETable, p.message)
	if w.cut[[2]string{p.from, p.to}] || w.tap != nil && !w.tap(p) || w.rand.Float64() < w.loss {
		return
	}
	for again := true; again; again = w.rand.Float64() < w.loss {
		p.at = w.now + 1 + time.Duration(w.rand.Int64N(int64(w.delay)))
		i, _ := slices.BinarySearchFunc(w.inFlight, p, func(a, b packet) int { return int(a.at - b.at) })
		w.inFlight = slices.Insert(w.inFlight, i, p)
	}
}

// write commits n proposals, each in an entry of its own.
func (w *world) write(n int) {
	w.t.Helper()
	for range n {
		want := len(w.history) + 1
		w.awaitLeader().do(func(r *Replica) { w.check(r.Propose(w.proposal())) })
		w.await("a write", timeout, func() bool { return len(w.history) >= want })
	}
}

func (w *world) proposal() []byte {
	w.proposed++
	return fmt.Appendf(nil, "proposal %d", w.proposed)
}

func (w *world) check(err error) {
	w.t.Helper()
	if err != nil {
		w.t.Fatal(err)
	}
}

// disk is a store that counts syncs, and can lose power at a chosen commit.
type disk struct {
	*storage.Memory
	syncs       int
	unsyncedLog bool
	cutAfter    int // commits; zero is never
}

func (d *disk) Set(key, value []byte) {
	d.unsyncedLog = d.unsyncedLog || bytes.HasPrefix(key, []byte(logPrefix))
	d.Memory.Set(key, value)
}

func (d *disk) DeleteRange(from, to []byte) {
	d.unsyncedLog = d.unsyncedLog || string(from) == logPrefix // a snapshot replaces it
	d.Memory.DeleteRange(from, to)
}

func (d *disk) Commit(sync bool) error {
	if d.cutAfter--; d.cutAfter == 0 {
		d.Fail(errPowerCut)
	}
	if sync {
		d.syncs++
		d.unsyncedLog = false
	}
	return d.Memory.Commit(sync)
}

// member is one process, and the state machine that it runs.
type member struct {
	*world
	name        string
	disk        *disk
	store       *storage.Buffer // in front of the disk
	replica     *Replica        // nil while it is down
	stopped     error
	inbox       []packet
	pausedUntil time.Duration

	leading bool
	applied uint64
	onApply func()
}

func (m *member) awake() bool { return m.replica != nil && m.now >= m.pausedUntil }

func (m *member) dueAt() time.Duration {
	if len(m.inbox) > 0 {
		return 0
	}
	return m.replica.Deadline()
}

func (m *member) start() {
	config := m.config
	m.store = storage.NewBuffer(m.disk)
	config.Name, config.Store, config.Machine, config.Send = m.name, m.store, m, m.transmit
	config.Rand = rand.New(rand.NewPCG(m.rand.Uint64(), 0))
	if slices.Contains(m.founders, m.name) {
		config.Founders = m.founders
	}
	var err error
	if m.replica, err = New(config, m.now); err != nil {
		m.fail(err)
		return
	}
	m.reload()
}

func (m *member) crash() {
	if m.replica != nil {
		m.replica.Close()
	}
	m.replica, m.leading, m.inbox, m.pausedUntil = nil, false, nil, 0
	m.disk.CrashKeeping(m.rand.IntN(2) * m.rand.IntN(8))
	m.disk.cutAfter, m.disk.unsyncedLog = 0, false
}

func (m *member) wipe() {
	m.crash()
	m.disk = &disk{Memory: storage.NewMemory()}
}

func (m *member) fail(err error) {
	if !errors.Is(err, errPowerCut) && !errors.Is(err, ErrLostData) {
		m.t.Fatalf("%s failed: %v", m.name, err)
	}
	m.stopped = err
	m.crash()
}

// do is one turn of the owner's loop.
func (m *member) do(input func(*Replica)) {
	m.replica.Advance(m.now)
	m.checkAlone()
	for _, p := range m.inbox {
		if err := m.replica.Receive(p.from, p.message); errors.Is(err, errMalformed) {
			m.t.Fatalf("%s: %v", m.name, err)
		}
	}
	m.inbox = nil
	input(m.replica)
	if err := m.replica.Flush(); err != nil {
		m.fail(err)
	} else if m.replica.Deadline() < m.now {
		m.t.Fatalf("%s has a deadline in the past", m.name)
	}
}

// checkAlone fails if two members act as leader. One that is overdue does not act before Advance.
func (m *member) checkAlone() {
	for _, other := range m.members {
		if m.leading && !m.mayOverlap && other != m && other.leading && other.replica.Deadline() > m.now {
			m.t.Fatalf("%s and %s both lead at %s", m.name, other.name, m.now)
		}
	}
}

func raftMessage(message []byte) *raftpb.Message {
	m := &raftpb.Message{}
	if message[0] != kindRaft || proto.Unmarshal(message[headerBytes:], m) != nil {
		return nil
	}
	return m
}

func (m *member) transmit(to string, message []byte) {
	switch sent := raftMessage(message); {
	case len(message) > MaxMessage:
		m.t.Fatalf("%s sent %d bytes", m.name, len(message))
	case m.disk.Err() != nil:
		m.t.Fatalf("%s sent after its disk failed", m.name)
	case sent.GetCommit() > m.replica.log.applied.Index:
		m.t.Fatalf("%s told of commit %d before it applied it", m.name, sent.GetCommit())
	case sent.GetType() == raftpb.MsgAppResp && m.disk.unsyncedLog:
		m.t.Fatalf("%s acknowledged what it has not synced", m.name)
	}
	m.send(packet{from: m.name, to: to, message: message})
}

var countKey = []byte(storage.StatePrefix + "count")

// digest sums up the replicated state.
func digest(store storage.Reader) (sum uint32) {
	for key, value := range store.Scan(span(storage.StatePrefix)) {
		sum = crc32.Update(crc32.Update(sum, crc32.IEEETable, key), crc32.IEEETable, value)
	}
	return sum
}

func (m *member) reload() {
	m.applied = 0
	if count, found := m.store.Get(countKey); found {
		m.applied = binary.BigEndian.Uint64(count)
	}
	if m.applied != m.replica.Status().Proposals || m.applied > 0 && digest(m.store) != m.digests[m.applied-1] {
		m.t.Fatalf("%s holds a state that never was, at proposal %d", m.name, m.applied)
	}
}

func (m *member) Apply(index uint64, data []byte) {
	if m.applied++; index != m.applied {
		m.t.Fatalf("%s applies %d after %d", m.name, index, m.applied-1)
	}
	change(m.store, index, data)
	if int(index) > len(m.history) {
		change(m.ideal, index, data)
		m.history, m.digests = append(m.history, string(data)), append(m.digests, digest(m.ideal))
	} else if m.history[index-1] != string(data) {
		m.t.Fatalf("%s applies %q as %d, which was %q", m.name, data, index, m.history[index-1])
	}
	if m.onApply != nil {
		m.onApply()
	}
}

func change(store storage.Store, index uint64, data []byte) {
	store.Set(countKey, appendNumbers(nil, index))
	store.Set(fmt.Append(nil, storage.StatePrefix, index%17), data)
	store.Delete(fmt.Append(nil, storage.StatePrefix, index*5%17))
}

func (m *member) Lead() {
	if m.leading || !m.mayOverlap && int(m.applied) != len(m.history) {
		m.t.Fatalf("%s leads twice, or with %d of %d proposals", m.name, m.applied, len(m.history))
	}
	m.leading = true
	m.leads++
	m.checkAlone()
}

func (m *member) Follow() {
	if !m.leading {
		m.t.Fatalf("%s follows twice", m.name)
	}
	m.leading = false
}

// read uses as its token the number of proposals that the read must see.
func (m *member) read() error { return m.replica.Read(uint64(len(m.history))) }

func (m *member) ReadReady(mustSee uint64) {
	if !m.leading || m.applied < mustSee {
		m.t.Fatalf("%s reads at %d, after %d was applied; leading: %t", m.name, m.applied, mustSee, m.leading)
	}
	m.reads++
}

func (m *member) Restored() {
	m.restores++
	m.reload()
}

func (m *member) MembersChanged() {}
