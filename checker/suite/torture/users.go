package torture

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/workload"
)

// The clients and the operator, as the network knows them.
var clientNames = []string{"c1", "c2", "c3", "c4"}

const operatorName = "operator"

// users are the clients and the operator, who make the calls of the workload.
type users struct {
	*run
	clients  []*client.Client
	operator *client.Client
	nudged   chan struct{}
	planned  []workload.Call // the operator's calls whose new members the masters may yet list

	mu       sync.Mutex
	workload *workload.Generator
	told     told
	status   api.Status
}

// callsAtOnce is how many calls each client may have open.
const callsAtOnce = 8

// newUsers has a few members join each minute, however long the run.
func newUsers(r *run) *users {
	mix := workload.DefaultMix()
	for kind := workload.Move; kind <= workload.StopDraining; kind++ {
		mix[kind] *= 2
	}
	return &users{
		run: r, nudged: make(chan struct{}, 1), told: newTold(),
		workload: workload.New(uint64(r.Seed), workload.Config{Mix: mix, Joins: maxJoins}),
	}
}

// maxJoins keeps the directory small, and the files of a history few enough to be open at once.
const maxJoins = 200

func (u *users) connect() (err error) {
	for _, name := range clientNames {
		c, err := u.open(name, folder.Client)
		if err != nil {
			return err
		}
		u.clients = append(u.clients, c)
	}
	u.operator, err = u.open(operatorName, folder.Admin)
	return err
}

func (u *users) open(name, credential string) (_ *client.Client, err error) {
	f := u.cluster.view()
	config := client.Config{Masters: f.Masters(), Dial: Dial(u.network.address(), name)}
	if config.Credential, err = f.Credential(credential); err != nil {
		return nil, err
	}
	if config.Recorder, err = f.Recorder(name); err != nil {
		return nil, err
	}
	return client.New(config)
}

func (u *users) close() (err error) {
	for _, c := range append(u.clients, u.operator) {
		if c != nil {
			err = errors.Join(err, c.Close())
		}
	}
	u.clients, u.operator = nil, nil
	return err
}

// call keeps the clients busy until the context ends, and then lets their calls end.
func (u *users) call(ctx context.Context) {
	pace := rate.NewLimiter(rate.Limit(u.Rate), callsAtOnce)
	var all sync.WaitGroup
	for i := range callsAtOnce * len(u.clients) {
		random := rand.New(rand.NewPCG(uint64(u.Seed), uint64(2+i)))
		all.Go(func() {
			for pace.Wait(ctx) == nil {
				_ = u.try(u.clients[i%len(u.clients)], u.next(), deadline(random)) // it has been judged
			}
		})
	}
	all.Wait()
}

// deadline is mostly long enough to outlast a fault, and at times ends a call in mid-flight.
func deadline(random *rand.Rand) time.Duration {
	limits := []time.Duration{20 * time.Millisecond, time.Second, time.Second, 4 * time.Second, 4 * time.Second, 15 * time.Second}
	return time.Duration(random.Int64N(int64(limits[random.IntN(len(limits))])))
}

func (u *users) next() workload.Call {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.workload.Next()
}

// try makes a call, and ends the run if its outcome breaks a rule. It returns the call's error.
func (u *users) try(c *client.Client, call workload.Call, limit time.Duration) error {
	ctx, cancel := context.WithTimeout(u.ctx, limit)
	defer cancel()
	u.mu.Lock()
	before := u.told.before(call)
	u.mu.Unlock()
	got, err := perform(ctx, c, call)
	if u.counts.add("calls", 1); errors.Is(err, api.ErrUnknown) {
		u.counts.add("calls.in_doubt", 1)
	} else if errors.Is(err, context.DeadlineExceeded) {
		u.counts.add("calls.not_answered", 1)
	}
	u.mu.Lock()
	defer u.mu.Unlock()
	u.workload.Ended(call, string(got.value), err)
	if breach := u.told.hear(call, before, got, err); breach != nil {
		u.abort(breach)
	}
	return err
}

// answer is the result of a call, of whichever kind.
type answer struct {
	value  []byte
	schema api.Schema
	task   api.Task
}

func perform(ctx context.Context, c *client.Client, call workload.Call) (got answer, err error) {
	switch table, value := c.Table(call.Table), []byte(call.Value); call.Kind {
	case workload.Get:
		got.value, err = table.Get(ctx, call.Key)
	case workload.Put:
		err = table.Put(ctx, call.Key, value)
	case workload.Append:
		err = table.Append(ctx, call.Key, value)
	case workload.CompareAndSet:
		err = table.CompareAndSet(ctx, call.Key, []byte(call.Expected), value)
	case workload.Create:
		err = table.Create(ctx, call.Key, value)
	case workload.Delete:
		err = table.Delete(ctx, call.Key)
	case workload.CreateTable:
		err = c.CreateTable(ctx, call.Table)
	case workload.Schema:
		got.schema, err = c.Schema(ctx)
	case workload.SubmitTask:
		_, err = c.Submit(ctx, call.Task)
	case workload.CancelTask:
		err = c.Cancel(ctx, call.Task.ID)
	case workload.GetTask:
		got.task, err = c.Task(ctx, call.Task.ID)
	case workload.Export:
		_, err = c.Export(ctx, time.Minute)
	default:
		err = order(ctx, c, call)
	}
	return got, err
}
