package retry

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/takeover"
)

// Shard is a replica's copy of a shard, with every earlier entry of the log applied. The bytes that
// it returns need last only until [Server.Apply] returns, except for Run's.
type Shard interface {
	// Get returns the value of a key, or nil.
	Get(key string) []byte
	// Scan yields the items from a key on, in the order of their keys.
	Scan(from string) iter.Seq2[string, []byte]
	// Run works out what a mutation does, alike on every replica. It leaves the storing to Write.
	Run(body []byte) Change
	// Write stores items all together, unless the group does not serve the shard. It is
	// [takeover.Group.ApplyWrite], and is called once for each entry, even with no items.
	Write(items []takeover.Item) (served bool)
}

// Change is what a mutation does.
type Change struct {
	// Items are appended to, so room for one more spares an allocation.
	Items []takeover.Item
	// Result goes to the caller. Keep it small: it is stored again with each of the session's
	// next few mutations.
	Result []byte
	// Refused says that the mutation changes nothing, as when a compare-and-set finds another value.
	Refused bool
}

// Apply handles a committed entry. What it does is decided from the shard alone, so every replica
// decides alike. An error means that the store or the log is corrupt, and the replica must stop.
func (s *Server) Apply(r Request, shard Shard, fx *ServerEffects) error {
	c := commit{r: r, server: s, shard: shard, fx: fx}
	if r.Kind == Sweep {
		return c.sweep()
	}
	if !r.Kind.Writes() || r.fault() != "" {
		return fmt.Errorf("the log holds a %v of session %q that no leader would propose", r.Kind, r.Call.Session)
	}
	c.key = sessionPrefix + string(r.Call.Session)
	if err := c.record.decode(c.key, shard.Get(c.key)); err != nil {
		return err
	}
	if r.Kind == Open {
		return c.open()
	}
	c.mutate()
	return nil
}

// commit is the handling of one entry.
type commit struct {
	r      Request
	key    string // of the session's item
	record record

	server *Server
	shard  Shard
	fx     *ServerEffects
}

// open starts a session under an epoch that the shard has never given out, unless it is open.
func (c *commit) open() error {
	if c.record.epoch != 0 {
		if c.write(c.touch()) {
			c.committed("RepeatOpened")
			c.reply(Done, nil)
		}
		return nil
	}
	counter, latest, err := nextEpoch(c.shard)
	if err != nil {
		return err
	}
	if c.record.epoch = latest; c.write([]takeover.Item{counter, c.item()}) {
		c.committed("Open", epoch(latest))
		c.reply(Done, nil)
		c.server.Watch(c.r.Shard, c.fx)
	}
	return nil
}

func (c *commit) mutate() {
	switch call := c.r.Call; {
	case c.record.epoch != c.r.Epoch || call.Sequence < c.record.watermark:
		if c.write(nil) {
			c.committed("Reject", number(call))
			c.reply(Expired, nil)
		}
	case c.record.has(call.Sequence):
		if original := c.record.result(call.Sequence); c.write(c.touch()) {
			c.committed("Repeat", number(call), outcome(original.status.outcome(), original.status))
			c.reply(original.status, bytes.Clone(original.value))
		}
	default:
		c.run()
	}
}

// run stores a mutation's items and its result in one write.
func (c *commit) run() {
	change, status := c.shard.Run(c.r.Body), Done
	if slices.ContainsFunc(change.Items, func(item takeover.Item) bool { return Reserved(item.Key) }) {
		change = Change{Refused: true, Result: []byte("the key is reserved")}
	}
	if change.Refused {
		change.Items, status = nil, Refused
	}
	forgot := c.record.forget(c.r.Lowest)
	*c.record.result(c.r.Call.Sequence), c.record.idle = result{status, change.Result}, false
	if !c.write(append(change.Items, c.item())) {
		return
	}
	if forgot {
		c.committed("Forget", histories.Number("below", c.record.watermark))
	}
	c.committed("Run", number(c.r.Call), outcome(status.outcome(), status))
	c.reply(status, change.Result)
}

// touch returns what to store so that the next sweep spares the session.
func (c *commit) touch() []takeover.Item {
	if !c.record.idle {
		return nil
	}
	c.record.idle = false
	return []takeover.Item{c.item()}
}

func (c *commit) item() takeover.Item { return takeover.Item{Key: c.key, Value: c.record.encode()} }

// write reports whether the entry counts. If the group has ceased to serve the shard, what was read
// from its copy proves nothing, and the client is sent on.
func (c *commit) write(items []takeover.Item) bool {
	served := c.shard.Write(items)
	if !served && c.server.leading {
		c.server.Redirect(c.r, NotOwner, nil, c.fx)
	}
	return served
}

func (c *commit) committed(action string, args ...histories.Arg) {
	c.fx.committed(c.r.Call.Session, action, args...)
}

func (c *commit) reply(status Status, result []byte) {
	if c.server.leading {
		reply := c.r.reply(status)
		if reply.Result = result; c.r.Kind == Open {
			reply.Epoch = c.record.epoch
		}
		c.fx.Send = append(c.fx.Send, reply)
	}
}
