// Package server runs masters and nodes: one in a process, or a whole cluster inside another program.
//
// Each member is one goroutine that owns its store and its cores. It takes whatever has arrived,
// handles it in one turn, and ends the turn with one write to disk.
package server

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/executor"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/master"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/node"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/transport"
)

// Options adjust a member. The zero value is the default.
type Options struct {
	// Listen is where to listen, if that is not the member's address in the cluster's folder.
	Listen string
	// HTTP is where to serve /metrics, /healthz and /readyz, without authentication. By default
	// they are not served. An address without a host is on loopback.
	HTTP   string
	Logger *slog.Logger // the default discards
	// Dial opens the connections to other members. The default is plain TCP, under TLS.
	Dial func(ctx context.Context, name, address string) (net.Conn, error)

	// Executor runs a node's tasks. The default runs the commands in Allow, by name, and no others.
	Executor executor.Executor
	Allow    map[string]string
	// Slots is the number of tasks that a node runs at once. Zero is the default.
	Slots int
	// JoinDeadline is how long a new node tries to get the schema before it stops. Zero is two minutes.
	JoinDeadline time.Duration
}

// ErrRemoved is why a member stops once it has left the cluster.
var ErrRemoved = member.ErrRemoved

// Member is a running master or node.
type Member struct {
	folder   *folder.Folder
	self     folder.Member
	log      *slog.Logger
	endpoint *transport.Endpoint
	loaded   []byte // the credential's file, as last read
	loop     *loop
	closers  []func() error // to be called in reverse

	done chan struct{}
	err  error
}

// heapFloor is memory that is never touched, and so takes none. A member's heap is a few MiB, and
// without this a busy one would collect its garbage a hundred times a second.
var heapFloor = sync.OnceValue(func() []byte { return make([]byte, 48<<20) })

// Start starts the member of that name. It returns once the member has recovered its store and
// listens; the rest of the cluster need not be up.
func Start(f *folder.Folder, name string, options Options) (*Member, error) {
	self := f.Find(name)
	if self == nil {
		return nil, fmt.Errorf("the cluster in %s has no member %q", f.Path, name)
	}
	if self.Removed {
		return nil, fmt.Errorf("%s: %w", name, ErrRemoved)
	}
	log := cmp.Or(options.Logger, slog.New(slog.DiscardHandler)).With("member", name)
	m := &Member{folder: f, self: *self, log: log, loop: newLoop(log), done: make(chan struct{})}
	if err := m.open(options); err != nil {
		return nil, fmt.Errorf("%s: %w", name, cmp.Or(err, m.close()))
	}
	heapFloor()
	m.endpoint.Start(m.loop.deliver)
	log.Info("started", "group", self.Group, "address", self.Address)
	go m.watchCredential()
	go func() {
		defer close(m.done)
		m.err = cmp.Or(m.loop.run(), m.close())
	}()
	return m, nil
}

func (m *Member) open(options Options) error {
	credential, err := m.credential()
	if err != nil {
		return err
	}
	release, err := m.folder.Claim(m.self.Name)
	if err != nil {
		return err
	}
	m.closers = append(m.closers, release)
	store, err := storage.Open(storage.Options{Dir: m.folder.DataPath(m.self.Name), Owner: m.folder.ID + " " + m.self.Name, Logger: m.log})
	if err != nil {
		return err
	}
	m.closers = append(m.closers, store.Close)
	if err := m.listen(credential, options); err != nil {
		return err
	}
	env := member.Env{
		Self: m.self, Cluster: m.folder.Config, PID: os.Getpid(), Store: store, Net: m.endpoint,
		Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), Log: m.log,
	}
	if env.HTTP, err = m.serveHTTP(options.HTTP); err != nil {
		return err
	}
	if env.Recorder, err = m.folder.Recorder(m.self.Name); err != nil {
		return err
	} else if env.Recorder != nil {
		m.closers = append(m.closers, env.Recorder.Close)
	}
	return m.startRole(env, options)
}

func (m *Member) credential() (*credentials.Credential, error) {
	credential, err := m.folder.Credential(m.self.Name)
	if err == nil && credential.Identity() != m.self.Identity() {
		return nil, fmt.Errorf("%s is the credential of %v, not of %v", m.folder.CredentialPath(m.self.Name), credential.Identity(), m.self.Identity())
	}
	return credential, err
}

func (m *Member) listen(credential *credentials.Credential, options Options) (err error) {
	m.endpoint, err = transport.New(transport.Config{
		Credential: credential, Listen: cmp.Or(options.Listen, m.self.Address), Advertise: m.self.Address, Dial: options.Dial, Logger: m.log,
	})
	if err == nil {
		m.closers = append(m.closers, func() error { m.endpoint.Close(); return nil })
	}
	return err
}

func (m *Member) startRole(env member.Env, options Options) error {
	now := m.loop.now(env.Recorder)
	if m.self.IsMaster() {
		started, err := master.Start(env, m.grant, now)
		m.loop.base = &started.Base
		return err
	}
	tasks, err := m.newRunner(options)
	if err != nil {
		return err
	}
	m.closers = append(m.closers, tasks.stop)
	if m.loop.node, err = node.Start(env, node.Config{Runner: tasks, Slots: options.Slots, JoinDeadline: options.JoinDeadline}, now); err == nil {
		m.loop.base = &m.loop.node.Base
	}
	return err
}

func (m *Member) grant(publicKey []byte, requester credentials.Holder, life time.Duration) ([]byte, error) {
	return m.endpoint.Credential().Grant(publicKey, requester, life)
}

func (m *Member) close() (err error) {
	m.loop.end()
	for _, closer := range slices.Backward(m.closers) {
		err = errors.Join(err, closer())
	}
	return err
}

// watchCredential switches to the member's credential whenever its file has a new one. A node then
// authenticates with the masters again, which disturbs nothing that is under way.
func (m *Member) watchCredential() {
	warnings := rate.Sometimes{Interval: time.Minute}
	for look := time.Tick(time.Second); ; {
		select {
		case <-m.loop.ended:
			return
		case <-look:
		}
		if err := m.reload(); err != nil {
			warnings.Do(func() { m.log.Warn("keeping the credential in use", "why", err) })
		}
	}
}

func (m *Member) reload() error {
	text, err := os.ReadFile(m.folder.CredentialPath(m.self.Name))
	if err != nil || bytes.Equal(text, m.loaded) {
		return err
	}
	credential, err := m.credential()
	if err != nil {
		return err
	}
	if m.loaded = text; bytes.Equal(credential.PEM(), m.endpoint.Credential().PEM()) {
		return nil
	}
	if err := m.endpoint.Reload(credential); err != nil {
		return err
	}
	if m.log.Info("loaded a new credential", "credential", credential); m.loop.node != nil {
		m.loop.post(m.loop.node.Reconnect)
	}
	return nil
}

// Stop hands on the group's leadership, ends a node's tasks and closes the store. It returns the
// error that had stopped the member already, if one had.
func (m *Member) Stop() error {
	m.loop.post(m.loop.retire)
	return m.Wait()
}

// Wait returns once the member has stopped, with the reason unless that was Stop.
func (m *Member) Wait() error {
	<-m.done
	return m.err
}
