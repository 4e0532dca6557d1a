// Package node is a member of a replica group. It drives the cores that hold shards, serve
// requests, fetch the schema and run tasks, and decides nothing that they do.
package node

import (
	"fmt"
	"time"

	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/storage"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// The layout of the store.
const (
	recordsPrefix   = storage.StatePrefix + "record/" // then the shard
	itemsPrefix     = storage.StatePrefix + "items/"  // then the shard, a slash and the key
	mutationsPrefix = storage.StatePrefix + "log/"    // then the shard, a slash and 8 bytes of sequence

	directoryKey = member.LocalPrefix + "directory"
	schemaPrefix = member.LocalPrefix + "schema/"
	sessionKey   = member.LocalPrefix + "session"
	slotsPrefix  = member.LocalPrefix + "slot/"
	lastStepsKey = member.LocalPrefix + "steps"
)

// Config is what a node has beyond any member.
type Config struct {
	Runner Runner
	Slots  int
	// JoinDeadline is how long a new node tries to get the schema. Zero is the default.
	JoinDeadline time.Duration
}

// Node is a member of a replica group.
type Node struct {
	member.Base
	shards shards
	reads  []read // in the order in which they become ready
	schema schema
	tasks  tasks
}

// Start returns a node that has recovered what its store holds.
func Start(env member.Env, config Config, now time.Duration) (*Node, error) {
	n := &Node{}
	if err := n.Start(env, (*role)(n), now); err != nil {
		return nil, err
	}
	if stored, found := member.Get[wire.Directory](&n.Base, directoryKey); found {
		n.SetDirectory(stored)
	}
	n.startSchema(config)
	n.startTasks(config)
	return n, nil
}

// role is the node as its base sees it.
type role Node

func (r *role) Load() { (*Node)(r).loadShards() }

func (r *role) Apply(entry wire.Frame) error {
	n := (*Node)(r)
	if entry.Kind == wire.RequestKind {
		return n.ApplyRequest(entry, func(id retry.ShardID) retry.Shard { return n.shard(id) })
	}
	return n.applyTakeover(entry)
}

func (r *role) Lead() { (*Node)(r).leadShards() }

func (r *role) Follow() {
	(*Node)(r).followShards()
	(*Node)(r).dropReads()
}

func (r *role) ReadReady(uint64) { (*Node)(r).finishRead() }

func (r *role) Receive(from member.Peer, frame wire.Frame) error {
	switch n, fromMaster := (*Node)(r), from.Identity.Role == credentials.Master; {
	case frame.Kind == wire.TakeoverKind:
		return n.receiveTakeover(from, frame)
	case frame.Kind == wire.BootstrapKind:
		return n.receiveBootstrap(from, frame)
	case frame.Kind == wire.RegistrationKind && fromMaster:
		return n.receiveRegistration(frame)
	case frame.Kind == wire.TidingsKind && fromMaster:
		return n.receiveTidings(frame)
	default:
		return member.ErrForbidden
	}
}

func (n *Node) receiveTidings(frame wire.Frame) error {
	tidings, err := wire.Decode[wire.Tidings](frame.Body)
	if err != nil {
		return err
	}
	if d := tidings.Directory; d != nil && d.Version > n.Directory.Version {
		if d.Shards < 1 || d.Shards > folder.MaxShards {
			return fmt.Errorf("the directory has %d shards", d.Shards)
		}
		member.Set(&n.Base, directoryKey, d)
		n.SetDirectory(*d)
	}
	n.hearOfSchema(tidings)
	n.followMasters()
	return nil
}

func (r *role) Permit(_ member.Peer, request *retry.Request) *wire.Refusal { return permit(request) }
func (r *role) Admit(request retry.Request)                                { (*Node)(r).admit(request) }

func (r *role) Lost(name string) {
	if name == r.Masters {
		r.Masters = ""
		(*Node)(r).Reconnect()
	}
}

func (r *role) Advance() {
	n := (*Node)(r)
	n.advanceShards()
	n.advanceSchema()
	n.advanceTasks()
}

func (r *role) Deadline() time.Duration {
	if len(r.shards.loads)+len(r.shards.woken) > 0 {
		return r.Now
	}
	return min(r.shards.timers.Deadline(), r.schema.timers.Deadline(), r.schema.transfers.Deadline(), r.tasks.timers.Deadline())
}

func (r *role) Describe(report *wire.Report) {
	report.Ready = report.Ready && r.schema.core.Serving() && r.tasks.core.Registered()
	report.HasSchema = r.schema.core.Serving()
	report.Moves = (*Node)(r).progress()
}
