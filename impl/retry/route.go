package retry

// route is where the client believes a shard to be. It is kept however old, so that calls go on
// while the masters are down.
type route struct {
	nodes Route
	at    int // the replica to try
}

func (r *route) leader() NodeID { return r.nodes[r.at] }

// Learn says where a shard is, which spares its first call a question to the masters. An empty
// route is ignored.
func (c *Client) Learn(shard ShardID, nodes Route) {
	if len(nodes) > 0 {
		c.routes[shard] = &route{nodes: nodes}
	}
}

// addressee returns the shard whose replicas the awaited request goes to.
func (t turn) addressee() ShardID {
	if t.awaited == Locate {
		return Masters
	}
	return t.session.shard
}

// reroute chooses where to go after the awaited request has failed: where the server suggests, or
// else to the next replica. The masters are asked when that is of no use or all have been tried.
func (t turn) reroute(reply Reply) {
	t.setback = reply.Status
	shard := t.addressee()
	switch r := t.client.routes[shard]; {
	case len(reply.Route) > 0:
		t.client.Learn(shard, reply.Route)
	case reply.Status == NotOwner:
		t.astray = shard != Masters
	case r.leader() == t.asked: // otherwise another call has moved on already
		r.at = (r.at + 1) % len(r.nodes)
		t.astray = r.at == 0 && shard != Masters
	}
}
