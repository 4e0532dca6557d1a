package node

import (
	"errors"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/bootstrap"
	"github.com/handoff-protocols/handoff/impl/internal/member"
	"github.com/handoff-protocols/handoff/impl/internal/replica"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// read is a request that waits for a quorum.
type read struct {
	request   retry.Request
	operation wire.Operation
}

func permit(request *retry.Request) *wire.Refusal {
	switch {
	case request.Kind != retry.Mutation && request.Kind != retry.Read && request.Kind != retry.Open:
		return wire.Refuse(api.ErrInvalid, "a node does not answer a %v", request.Kind)
	case request.Kind == retry.Open && len(request.Body) > 0:
		return wire.Refuse(api.ErrInvalid, "the request to open a session has a body")
	default:
		return nil
	}
}

func (n *Node) admit(request retry.Request) {
	operation, valid := n.check(request)
	if !valid {
		return
	}
	var admission takeover.Admission
	n.withShards(func(fx *takeover.Effects) {
		if request.Kind.Writes() {
			admission = n.shards.core.AdmitWrite(request.Shard, fx)
		} else {
			admission = n.shards.core.AdmitRead(request.Shard, fx)
		}
	})
	switch {
	case admission == takeover.NotLeader:
		n.TurnAway(request, replica.ErrNotLeader)
	case admission == takeover.NotOwner:
		n.Redirect(request, retry.NotOwner, n.elsewhere(request.Shard))
	case admission == takeover.Wait:
		n.WithRetry(func(fx *retry.ServerEffects) { n.Retry.Park(request, fx) })
	case request.Kind.Writes():
		n.ProposeRequest(request)
	default:
		n.startRead(read{request, operation})
	}
}

// check answers a request whose operation is malformed, or whose table the node does not know.
func (n *Node) check(request retry.Request) (operation wire.Operation, valid bool) {
	if request.Kind != retry.Mutation && request.Kind != retry.Read {
		return operation, true
	}
	operation, refusal := n.parse(&request)
	if refusal == nil {
		err := n.lookUp(operation.Table, operation.Schema)
		if errors.Is(err, bootstrap.ErrNotReady) {
			n.TurnAway(request, err)
			return operation, false
		} else if err != nil {
			refusal = wire.Refuse(api.ErrNoTable, "there is no table %q", operation.Table)
		}
	}
	if refusal != nil {
		n.Deny(request, refusal)
	}
	return operation, refusal == nil
}

func (n *Node) parse(request *retry.Request) (wire.Operation, *wire.Refusal) {
	operation, err := wire.Borrow[wire.Operation](request.Body)
	switch {
	case err != nil:
		return operation, wire.Refuse(api.ErrInvalid, "the operation cannot be read: %v", err)
	case operation.Verb.Writes() != request.Kind.Writes():
		return operation, wire.Refuse(api.ErrInvalid, "the operation does not fit a %v", request.Kind)
	case operation.Verb != wire.List && request.Shard != wire.ShardName(wire.ShardOf(operation.Table, operation.Key, n.Directory.Shards)):
		return operation, wire.Refuse(api.ErrInvalid, "the key belongs to another shard")
	default:
		return operation, operation.Check()
	}
}

func (n *Node) startRead(r read) {
	if err := n.Replica.Read(0); err != nil {
		n.TurnAway(r.request, err)
		return
	}
	r.request.Body = nil
	n.reads = append(n.reads, r)
}

func (n *Node) finishRead() {
	r := n.reads[0]
	n.reads = n.reads[1:]
	var serves bool
	n.withShards(func(fx *takeover.Effects) { serves = n.shards.core.FinishRead(r.request.Shard, fx) })
	switch items := n.shard(r.request.Shard).Items; {
	case !serves:
		n.Redirect(r.request, retry.NotOwner, n.elsewhere(r.request.Shard))
	case r.operation.Verb == wire.List:
		member.Answer(&n.Base, r.request, list(items, &r.operation))
	default:
		member.Answer(&n.Base, r.request, get(items, &r.operation))
	}
}

func (n *Node) dropReads() {
	reads := n.reads
	n.reads = nil
	for _, r := range reads {
		n.TurnAway(r.request, replica.ErrNotLeader)
	}
}

// shard is a shard as the retry core applies a request to it.
type shard struct {
	member.Items
	node      *Node
	id        takeover.ShardID
	recordKey string
}

// shard keeps what it returns, since every write asks for it. Only shards that the core knows come here.
func (n *Node) shard(id takeover.ShardID) *shard {
	s := n.shards.stored[id]
	if s == nil {
		s = &shard{member.Items{Base: &n.Base, Prefix: itemsPrefix + string(id) + "/"}, n, id, recordsPrefix + string(id)}
		n.shards.stored[id] = s
	}
	return s
}

func (s *shard) Run(body []byte) retry.Change {
	operation, err := wire.Borrow[wire.Operation](body)
	if err != nil {
		return member.Refusal(wire.Refuse(api.ErrInvalid, "the operation cannot be read"))
	}
	return mutate(s.Items, &operation)
}

func (s *shard) Write(items []takeover.Item) (served bool) {
	s.node.withShards(func(fx *takeover.Effects) { served = s.node.shards.core.ApplyWrite(s.id, items, fx) })
	return served
}
