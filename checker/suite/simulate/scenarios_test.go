package simulate_test

import (
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/sim"
)

// scenario is a written schedule, which is run with several seeds.
type scenario struct {
	name  string
	seeds uint64
	shape func(*sim.Shape)
	steps []sim.Step
}

func (s scenario) schedule(seed uint64) *sim.Schedule {
	shape := sim.Shape{Masters: 1, Groups: 1, Replicas: 1, Shards: 1, Clients: 2, Keys: 2, Latency: 4, SyncTime: 1}
	if s.shape != nil {
		s.shape(&shape)
	}
	return &sim.Schedule{Seed: seed, Length: 15_000, Shape: shape, Steps: s.steps}
}

func threeReplicas(s *sim.Shape) { s.Replicas = 3 }
func shortSessions(s *sim.Shape) { s.SessionLife = 1000 }

// regressions are faults that campaigns have found.
var regressions = []scenario{
	{"a node finds masters that were replaced while it was away", 1, nil, []sim.Step{
		{At: 1000, Do: sim.Partition, Group: "g1", For: 8000},
		{At: 2000, Do: sim.Replace, Group: api.Masters},
	}},
	{"a client does not forget a master that fell silent", 4, func(s *sim.Shape) { s.Masters, s.Clients = 3, 8 }, []sim.Step{
		{At: 1000, Do: sim.Crash, Group: api.Masters, Seat: 1, For: 7000},
		{At: 1000, Do: sim.Partition, Group: api.Masters, Seat: 2, Far: api.Masters, For: 4000},
		{At: 1000, Do: sim.Calls, Amount: 24, For: 1000},
		{At: 9000, Do: sim.Replace, Group: api.Masters, Seat: 2},
		{At: 14_000, Do: sim.Crash, Group: api.Masters, Seat: 2, For: 9000},
		{At: 14_500, Do: sim.Calls, Amount: 100, For: 400},
	}},
	{"a newcomer is replaced before it has taken its seat", 4, threeReplicas, []sim.Step{
		{At: 1000, Do: sim.Replace, Group: "g1", Seat: 1},
		{At: 1030, Do: sim.Destruction, Group: "g1", Seat: 4, For: 20},
	}},
	{"a newcomer is replaced while it is a learner", 4, threeReplicas, []sim.Step{
		{At: 1000, Do: sim.Replace, Group: "g1", Seat: 1},
		{At: 1030, Do: sim.Destruction, Group: "g1", Seat: 4, For: 3000},
	}},
	{"a newcomer's registration is in the log behind its removal", 3, func(s *sim.Shape) { s.Masters, s.ElectionTimeout = 3, 3000 }, []sim.Step{
		{At: 1100, Do: sim.Replace, Group: "g1", Seat: 1},
		{At: 1100, Do: sim.Replace, Group: "g1", Seat: 1},
		{At: 1100, Do: sim.Pause, On: "Boot", For: 1200},
		{At: 1100, Do: sim.Partition, Group: "g1", Seat: 1, Far: api.Masters, For: 200},
		{At: 1250, Do: sim.Pause, Group: api.Masters, Seat: 2, For: 1800},
		{At: 1250, Do: sim.Pause, Group: api.Masters, Seat: 3, For: 1800},
		{At: 3000, Do: sim.Calls, Amount: 300, For: 2000},
	}},
	{"a leader is lost when only the removed member knows of the removal", 12, threeReplicas, []sim.Step{
		{At: 1000, Do: sim.Replace, Group: "g1", Seat: sim.Leader},
		{At: 1100, Do: sim.Destruction, On: "new members", Amount: 3, For: 5000},
	}},
	{"a node dies just after it has synced a write", 2, nil, []sim.Step{
		{Do: sim.Calls, Amount: 100, For: 2000},
		{At: 500, Do: sim.Kill, Group: "g1", For: 200, Amount: sim.AfterSync},
		{At: 1000, Do: sim.Kill, Group: "g1", For: 200, Amount: sim.AfterSync},
		{At: 1500, Do: sim.Kill, Group: "g1", For: 200, Amount: sim.AfterSync},
	}},
	{"a node dies just after it has synced a schema", 1, nil, []sim.Step{
		{At: 1000, Do: sim.Kill, Group: "g1", For: 2000, Amount: sim.AfterSync},
		{At: 1000, Do: sim.Calls, Amount: 1},
	}},
}

// rarities reach what too few seeds do for a short campaign to be sure of it.
var rarities = []scenario{
	{"copies of requests come after their sessions have expired", 2, shortSessions, []sim.Step{
		{Do: sim.Duplication, Group: sim.Clients, Seat: sim.All, Amount: 100, For: 15_000},
		{Do: sim.Calls, Amount: 40, For: 14_000},
	}},
	{"clients hear no result until their sessions have expired", 4, shortSessions, []sim.Step{
		{Do: sim.Calls, Amount: 100, For: 1200},
		{At: 1000, Do: sim.Deafness, Group: sim.Clients, Seat: sim.All, For: 14_000},
	}},
	{"a node hears of its removal by registration", 16, threeReplicas, []sim.Step{
		{At: 1000, Do: sim.Partition, Group: "g1", Seat: 1, Far: "g1", For: 14_000},
		{At: 1000, Do: sim.Delay, Group: "g1", Seat: 1, Amount: 100, For: 14_000},
		{At: 3000, Do: sim.Replace, Group: "g1", Seat: 1},
	}},
	{"a joiner gives up", 1, func(s *sim.Shape) { s.Silence = 2000 }, []sim.Step{
		{Do: sim.Partition, Group: api.Masters, For: 5000},
	}},
}
