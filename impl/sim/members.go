package sim

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/internal/master"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/node"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/registration"
)

// found starts the first members and the clients.
func (w *world) found() {
	w.cluster.Shards = w.Shards
	for n := range w.Masters {
		w.enrol(true, newMember(fmt.Sprint("m", n+1), api.Masters))
	}
	for n := range w.Groups * w.Replicas {
		w.enrol(true, newMember(fmt.Sprint("n", n+1), fmt.Sprint("g", n/w.Replicas+1)))
	}
	w.operator = w.newClient("operator", credentials.Admin)
	for n := range w.Clients {
		w.clients = append(w.clients, w.newClient(fmt.Sprint("c", n+1), credentials.Client))
	}
}

func newMember(name, group string) api.Member {
	return api.Member{Name: name, Group: group, Address: name + ":7000"}
}

// enrol lists a member in the operator's folder, and has it start once its fellows are listed too.
func (w *world) enrol(founder bool, m api.Member) {
	w.cluster.Add(founder, m)
	p := w.process(m.Name)
	p.self, p.disk, p.founded = *w.cluster.Find(m.Name), storage.NewMemory(), !founder
	p.peer = member.Peer{Name: m.Name, Holder: credentials.Holder{Identity: p.self.Identity()}}
	w.at(w.now, p.revive)
}

// revive starts a member that is down, unless something keeps it so.
func (p *process) revive() {
	if p.program != nil || p.gone || p.outages > 0 {
		return
	}
	p.world.log("%s starts", p.name)
	p.boot(func() {
		var err error
		if p.base, err = p.start(); err != nil {
			p.stop(err)
		} else {
			p.program = (*server)(p)
		}
	})
}

func (p *process) start() (*member.Base, error) {
	w := p.world
	env := member.Env{
		Self: p.self, Cluster: w.cluster, Store: disk{p.disk, p}, Net: p, Random: w.random(p.name, p.life),
		Log: slog.New(logWatch{w, p.name}), Recorder: w.recorder, Tuning: w.tuning(),
	}
	env.Cluster.Members = slices.Clone(env.Cluster.Members)
	if p.self.IsMaster() {
		started, err := master.Start(env, grant, 0)
		return &started.Base, err
	}
	tasks := &runner{process: p, running: map[registration.Seat]bool{}}
	var err error
	if tasks.node, err = node.Start(env, node.Config{Runner: tasks, Slots: w.Slots}, 0); err != nil {
		return nil, err
	}
	return &tasks.node.Base, nil
}

func grant([]byte, credentials.Holder, time.Duration) ([]byte, error) { return []byte("signed"), nil }

// disk is a store whose syncs take time, and whose process may die on either side of a commit.
type disk struct {
	*storage.Memory
	process *process
}

func (d disk) Commit(sync bool) error {
	p := d.process
	if !sync {
		p.burn()
		return d.Memory.Commit(false)
	}
	_ = d.Memory.Commit(false) // an error comes again below
	p.burnAt(BeforeSync)
	err := d.Memory.Commit(true)
	p.busyUntil += upTo(p.random, p.world.SyncTime.Duration())
	p.burnAt(AfterSync)
	return err
}

// server is a process as the program of a member. It does what the loop of a real one does.
type server process

func (s *server) turn(now time.Duration, inputs []input) time.Duration {
	p := (*process)(s)
	p.base.Advance(now)
	var dropped error
	for _, in := range inputs {
		dropped = cmp.Or(dropped, s.handle(in))
	}
	if err := p.base.Flush(); err != nil {
		p.stop(err)
		return 0
	} else if dropped != nil {
		p.world.breaks(understood, "%s dropped %v", p.name, dropped)
	}
	p.world.observe(p)
	return p.base.Deadline()
}

func (s *server) handle(in input) error {
	if in.do != nil {
		in.do()
		return nil
	}
	(*process)(s).Learn(in.from.name, "") // as from a handshake
	if err := s.base.Receive(in.from.peer, in.frame); err != nil && !errors.Is(err, member.ErrRemoved) {
		return fmt.Errorf("a message from %s: %w", in.from.name, err)
	}
	return nil
}

func (s *server) lost(peer *process, refused bool) {
	if refused {
		s.base.Refused(peer.name)
	} else {
		s.base.Closed(peer.peer)
	}
}

// observe looks into a member after its turn.
func (w *world) observe(p *process) {
	p.founded = p.founded || len(p.base.Replica.Members()) > 0
	if p.base.Leading && !w.stalls {
		term, group := p.base.Replica.Status().Term, p.self.Group
		if term < w.ledTerm[group] {
			w.breaks(oneLeader, "%s leads in term %d, though %s has been led in term %d", p.name, term, group, w.ledTerm[group])
		}
		w.ledTerm[group] = term
	}
	if p.base.Directory.Version > w.directory.Version && p.self.IsMaster() {
		w.directory = p.base.Directory
		w.at(w.now, w.bundleAgain)
	}
}

var errDisk = errors.New("the disk has failed")

// restartDelay is how long a supervisor waits.
const restartDelay = time.Second

// stop ends a member that has chosen to stop, and judges its reason.
func (p *process) stop(why error) {
	w := p.world
	w.log("%s stops: %v", p.name, why)
	switch {
	case errors.Is(why, member.ErrRemoved) && w.departing(p):
		p.gone = true
	case errors.Is(why, bootstrap.ErrNoTarget), errors.Is(why, bootstrap.ErrNoSchema), errors.Is(why, errDisk):
		w.at(w.now+restartDelay, p.revive)
	default:
		w.breaks(keepsRunning, "%s stopped: %v", p.name, why)
	}
	p.refusing = true
	p.die()
}

func (w *world) departing(p *process) bool {
	listing := w.directory.Find(p.name)
	return listing != nil && (listing.Removed || wire.Departing(*listing, w.directory.Groups()[listing.Group]))
}

func (w *world) removed(name string) bool {
	listing := w.directory.Find(name)
	return listing != nil && listing.Removed
}

// die ends a member's life. Half of the time, some of what it had not synced is found again.
func (p *process) die() {
	p.world.log("%s is down", p.name)
	p.release()
	p.disk.CrashKeeping(max(p.random.IntN(16)-7, 0))
	if p.refusing {
		p.hangUp(func(*process) bool { return true })
	}
	p.reschedule()
}

func (p *process) release() {
	if p.base != nil {
		p.base.Replica.Close()
	}
	p.program, p.base, p.fuse = nil, nil, 0
}
