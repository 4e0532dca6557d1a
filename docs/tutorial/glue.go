package main

import (
	"example.com/lease/lease"
	"example.com/lease/spec"
	"github.com/handoff-protocols/handoff/checker/world"
)

type out = world.Out[lease.Message]
type step = world.Step[lease.Message]
type party struct{ core lease.Core }

func (p *party) Receive(m lease.Message, out *out) { p.core.Receive(m, out) }

func (p *party) Steps() []step {
	if lock, is := p.core.(*lease.Lock); is && lock.Held {
		return []step{{Name: "times out", Kind: world.Timer, Do: func(out *out) { lock.End(out) }}}
	} else if client, is := p.core.(*lease.Client); is && !client.Busy {
		return []step{{Name: "increments", Kind: world.May, Spends: "calls", Do: func(out *out) { client.Increment(out) }}}
	} else if store, is := p.core.(*lease.Store); is {
		return []step{{Name: "restarts", Kind: world.Fault, Do: func(*out) { store.Restart() }}}
	}
	return nil
}

func newWorld(b spec.Bounds) world.World[lease.Message] {
	return world.World[lease.Message]{
		Parties: []world.Member[lease.Message]{
			{Name: "lock", Party: &party{&lease.Lock{}}},
			{Name: "store", Party: &party{&lease.Store{}}},
			{Name: "ann", Party: &party{&lease.Client{Name: "ann"}}},
			{Name: "bob", Party: &party{&lease.Client{Name: "bob"}}},
		},
		Specs:   []world.Spec{world.Against(spec.Spec(b), "counter")},
		Budgets: map[string]int{"calls": b.Leases, world.Timeouts: 2, world.Faults: 3},
	}
}
