package server

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"

	"github.com/handoff-protocols/handoff/impl/internal/transport"
)

const (
	httpTimeout     = 5 * time.Second
	httpConnections = 64
)

// serveHTTP returns the address at which it serves, which is empty if it is not asked to.
func (m *Member) serveHTTP(address string) (string, error) {
	if address == "" {
		return "", nil
	}
	listener, err := transport.Listen(address)
	if err != nil {
		return "", fmt.Errorf("the address for HTTP: %w", err)
	}
	m.loop.metrics = newMetrics(m)
	registry := prometheus.NewRegistry()
	registry.MustRegister(m.loop.metrics, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))

	mux := http.NewServeMux()
	mux.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
	mux.Handle("GET /healthz", m.probe(func(vitals) bool { return true }))
	mux.Handle("GET /readyz", m.probe(func(v vitals) bool { return v.ready }))
	server := &http.Server{Handler: mux, ReadTimeout: httpTimeout, WriteTimeout: 2 * httpTimeout}
	go func() { _ = server.Serve(netutil.LimitListener(listener, httpConnections)) }() // it ends with Close
	m.closers = append(m.closers, server.Close)
	return listener.Addr().String(), nil
}

func (m *Member) probe(good func(vitals) bool) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		switch v, alive := m.loop.vitals(r.Context()); {
		case !alive:
			http.Error(w, "not responding", http.StatusServiceUnavailable)
		case !good(v):
			http.Error(w, "not ready", http.StatusServiceUnavailable)
		default:
			fmt.Fprintln(w, "ok")
		}
	}
}

// vitals asks the loop how it is doing. One that is stuck on its disk gives no answer.
func (l *loop) vitals(ctx context.Context) (v vitals, alive bool) {
	ctx, cancel := context.WithTimeout(ctx, httpTimeout)
	defer cancel()
	answer := make(chan vitals, 1)
	select {
	case l.calls <- func() { answer <- l.takeVitals() }:
		return <-answer, true
	case <-l.ended:
	case <-ctx.Done():
	}
	return v, false
}
