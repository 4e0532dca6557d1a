// Package master is a member of the masters' group. It drives the cores that keep the node
// registry, the tasks, the schema and the shard map, and keeps the directory of members.
package master

import (
	"fmt"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/timers"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// The layout of the store.
const (
	directoryKey     = storage.StatePrefix + "directory"
	sessionsPrefix   = storage.StatePrefix + "sessions/"
	placementsPrefix = storage.StatePrefix + "shard/"
	schemaPrefix     = storage.StatePrefix + "schema/"
	submittedKey     = storage.StatePrefix + "submitted"
	nodesPrefix      = storage.StatePrefix + "node/"
	tasksPrefix      = storage.StatePrefix + "task/"
	specsPrefix      = storage.StatePrefix + "spec/"
	resultsPrefix    = storage.StatePrefix + "result/"
	outputsPrefix    = storage.StatePrefix + "output/"
)

// Granter signs an exported credential, as [credentials.Credential.Grant] does.
type Granter func(publicKey []byte, requester credentials.Holder, life time.Duration) ([]byte, error)

// Master is a member of the masters' group.
type Master struct {
	member.Base
	grant    Granter
	shardMap shardMap
	schema   schema
	registry registry
	reports  map[string]report // while leading
	nextDuty time.Duration
	nextSeek time.Duration
}

// dutyEvery is the time between the leader's rounds of whatever is left to do.
const dutyEvery = 100 * time.Millisecond

// Start returns a master that has recovered what its store holds.
func Start(env member.Env, grant Granter, now time.Duration) (*Master, error) {
	m := &Master{grant: grant, nextDuty: timers.Never}
	return m, m.Start(env, (*role)(m), now)
}

// role is the master as its base sees it.
type role Master

func (r *role) Load() {
	m := (*Master)(r)
	if stored, found := member.Get[wire.Directory](&m.Base, directoryKey); found {
		m.SetDirectory(stored)
	}
	m.loadShardMap()
	m.loadSchema()
	m.loadRegistry()
}

func (r *role) Apply(entry wire.Frame) error {
	switch m := (*Master)(r); entry.Kind {
	case wire.RequestKind:
		return m.ApplyRequest(entry, m.sessions)
	case wire.PlacementKind:
		return applyAs(entry, m.place)
	case wire.RegistryKind:
		return applyAs(entry, m.register)
	case wire.FoundingKind:
		return applyAs(entry, m.found)
	case wire.AmendmentKind:
		return applyAs(entry, m.amend)
	default:
		return fmt.Errorf("the masters' log has no entries of kind %d", entry.Kind)
	}
}

// applyAs applies an entry that a leader proposed on its own. Nobody waits to hear that it had no effect.
func applyAs[E any](entry wire.Frame, apply func(E) error) error {
	value, err := wire.Decode[E](entry.Body)
	if err == nil {
		_ = apply(value)
	}
	return err
}

func (r *role) Lead() {
	m := (*Master)(r)
	m.reports, m.nextDuty, m.nextSeek = map[string]report{}, m.Now, m.Now+member.ReportEvery
	m.withShardMap(m.shardMap.core.Lead)
	m.withSchema(m.schema.core.Lead)
	m.leadRegistry()
	m.WithRetry(func(fx *retry.ServerEffects) { m.Retry.Watch(retry.Masters, fx) })
	m.announce()
}

func (r *role) Follow() {
	m := (*Master)(r)
	m.reports, m.nextDuty = nil, timers.Never
	m.shardMap.core.Follow()
	m.shardMap.timers.Clear()
	m.withSchema(m.schema.core.Follow)
	m.followRegistry()
}

func (r *role) ReadReady(uint64) { (*Master)(r).confirm() }

func (r *role) Receive(from member.Peer, frame wire.Frame) error {
	switch m, fromNode := (*Master)(r), from.Identity.Role == credentials.Node; {
	case !m.Leading || m.Directory.Version == 0:
		return nil
	case frame.Kind == wire.ReportKind:
		return m.receiveReport(from, frame)
	case m.listed(from) == nil:
		return nil // it is told again until an operator has added it
	case frame.Kind == wire.TakeoverKind && fromNode:
		return m.receiveTakeover(from, frame)
	case frame.Kind == wire.BootstrapKind && fromNode:
		return m.receiveBootstrap(from, frame)
	case frame.Kind == wire.RegistrationKind && fromNode:
		return m.receiveRegistration(from, frame)
	default:
		return member.ErrForbidden
	}
}

// listed returns a peer's listing, if the directory has it in the group that its credential names.
func (m *Master) listed(peer member.Peer) *wire.Listing {
	if listing := m.Directory.Find(peer.Identity.Name); listing != nil && listing.Group == member.GroupOf(peer) {
		return listing
	}
	return nil
}

func (r *role) Permit(client member.Peer, request *retry.Request) *wire.Refusal {
	switch {
	case request.Kind == retry.Read || request.Kind != retry.Locate && request.Shard != retry.Masters:
		return wire.Refuse(api.ErrInvalid, "the masters hold no shard")
	case request.Kind == retry.Mutation:
		return permit(client, request.Body)
	case len(request.Body) > maxQuestion:
		return wire.Refuse(api.ErrLimit, "the request has %d bytes, and the limit is %d", len(request.Body), maxQuestion)
	default:
		return nil
	}
}

const maxQuestion = 4 << 10

func (r *role) Admit(request retry.Request) {
	switch m := (*Master)(r); {
	case m.Directory.Version == 0:
		m.TurnAway(request, nil)
	case request.Kind.Writes():
		m.ProposeRequest(request)
	default:
		m.startRead(request)
	}
}

func (r *role) Lost(name string) {
	delete(r.reports, name)
	(*Master)(r).disconnect(name)
}

func (r *role) Advance() {
	m := (*Master)(r)
	m.advanceShardMap()
	m.advanceSchema()
	m.advanceRegistry()
	if m.Now >= m.nextDuty {
		m.nextDuty = m.Now + dutyEvery
		m.doDuties()
	}
}

// doDuties proposes whatever the committed state calls for. A proposal that is lost is made again.
func (m *Master) doDuties() {
	if m.Directory.Version == 0 {
		m.proposeFounding()
		return
	}
	m.hear(m.Self.Name, m.Report())
	m.seekSilent()
	m.proposeDrains()
	m.proposeDismissals()
	m.proposeExpiry()
}

func (r *role) Deadline() time.Duration {
	return min(r.nextDuty, r.shardMap.timers.Deadline(), r.schema.transfers.Deadline(), r.registry.timers.Deadline())
}

func (r *role) Describe(*wire.Report) {}
