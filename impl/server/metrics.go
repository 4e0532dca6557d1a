package server

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/handoff-protocols/handoff/impl/internal/replica"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// vitals are what only the loop may read.
type vitals struct {
	replica.Status
	ready         bool
	served        [retry.NoAnswer]uint64
	schema, pulls uint64
}

func (l *loop) takeVitals() vitals {
	v := vitals{Status: l.base.Replica.Status(), served: l.base.Served}
	if v.ready = l.base.Report().Ready && v.Leader != ""; l.node != nil {
		v.schema, v.pulls = l.node.Schema()
	}
	return v
}

// metrics collects a member's figures when they are asked for.
type metrics struct {
	member *Member
	turns  prometheus.Histogram
}

func newMetrics(m *Member) *metrics {
	return &metrics{m, prometheus.NewHistogram(prometheus.HistogramOpts{
		Name: "handoff_turn_seconds", Help: "Time to handle one batch of input, with its write to disk.",
		Buckets: prometheus.ExponentialBuckets(0.0001, 4, 9),
	})}
}

func (m *metrics) observeTurn(took time.Duration) {
	if m != nil {
		m.turns.Observe(took.Seconds())
	}
}

// Describe leaves the metrics unchecked, so that registering them asks nothing of the loop.
func (*metrics) Describe(chan<- *prometheus.Desc) {}

func (m *metrics) Collect(out chan<- prometheus.Metric) {
	emitter := func(kind prometheus.ValueType) func(name, help string, value uint64) {
		return func(name, help string, value uint64) {
			out <- prometheus.MustNewConstMetric(prometheus.NewDesc("handoff_"+name, help, nil, nil), kind, float64(value))
		}
	}
	gauge, counter := emitter(prometheus.GaugeValue), emitter(prometheus.CounterValue)
	m.turns.Collect(out)

	net := m.member.endpoint.Stats()
	gauge("connections", "Open connections.", uint64(net.Connections))
	gauge("credential_expiry_seconds", "When the credential expires, in Unix time.", uint64(m.member.endpoint.Credential().Expiry().Unix()))
	counter("sent_bytes_total", "Bytes sent to peers and clients.", net.BytesSent)
	counter("received_bytes_total", "Bytes received from peers and clients.", net.BytesReceived)
	counter("dropped_messages_total", "Messages that met a full queue or an unreachable peer.", net.FramesRefused+net.FramesDropped)
	counter("rejected_connections_total", "Connections that failed the handshake or met a limit.", net.TurnedAway)

	v, alive := m.member.loop.vitals(context.Background())
	if !alive {
		return
	}
	gauge("ready", "1 if the member is ready.", asNumber(v.ready))
	gauge("leader", "1 if the member leads its group.", asNumber(v.Leading))
	gauge("term", "The Raft term.", v.Term)
	gauge("log_bytes", "The size of the Raft log.", uint64(v.LogBytes))
	counter("applied_total", "Proposals that the group has applied.", v.Proposals)
	if !m.member.self.IsMaster() {
		gauge("schema_version", "The version of the schema that the node holds.", v.schema)
		counter("schema_pulls_total", "Pulls of the schema that the node has sent.", v.pulls)
	}
	replies := prometheus.NewDesc("handoff_replies_total", "Replies to clients.", []string{"status"}, nil)
	for status := retry.Done; status < retry.NoAnswer; status++ {
		out <- prometheus.MustNewConstMetric(replies, prometheus.CounterValue, float64(v.served[status]), status.String())
	}
}

func asNumber(flag bool) uint64 {
	if flag {
		return 1
	}
	return 0
}
