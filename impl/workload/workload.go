// Package workload draws the calls with which a cluster is tested, in simulation and on real
// processes alike. It is pure: the same seed and the same outcomes give the same calls.
//
// Every value is written once, and half of the keys are only ever appended to. So a write that is
// lost or applied twice shows in a later read, and a check of linearizability has little to search.
//
// The caller's duties:
//
//  1. Make the calls of [Generator.Next] for clients, and those of [Generator.Operate] for an operator.
//  2. Tell [Generator.Ended] how each went. Any number may be open at once.
//  3. At the end, make the calls of [Generator.Audit] until each has succeeded.
package workload

import (
	"cmp"
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
)

// Config sizes a workload. A field that is zero takes its default.
type Config struct {
	Mix Mix
	// Keys is the number of keys in use at once, and WritesPerKey the number of writes after which
	// another key takes the place of one. The defaults are 16 and 32.
	Keys, WritesPerKey int
	// TaskTime is the longest that a task runs. The default is a second.
	TaskTime time.Duration
	// Joins caps the members that are added. The default is 12.
	Joins int
}

// TaskCommand is the program that tasks run. Its argument is a number of seconds, or else it fails.
const TaskCommand = "sleep"

// Generator draws calls. It is not safe for concurrent use.
type Generator struct {
	config  Config
	random  *rand.Rand
	serial  int      // numbers every name and value
	tables  []string // those known to exist
	wanted  []string // those asked for, and not known to exist
	keys    []*key   // in use
	written []*key
	tasks   []string

	joins, newMasters int
}

type key struct {
	table, name  string
	appendOnly   bool
	writes       int
	seen         string // a value that it has had
	failed, read int    // of its appends: how many were not applied, and the most that a read has shown
}

// maxUnread bounds the appends to a key whose order no read has shown. A search may try every order.
const maxUnread = 6

func (k *key) unread() int {
	if !k.appendOnly {
		return 0
	}
	return k.writes - k.failed - k.read
}

// valueEnd ends each value.
const valueEnd = ";"

// New returns a generator for a cluster that no other has used.
func New(seed uint64, config Config) *Generator {
	config.Mix, config.TaskTime = cmp.Or(config.Mix, DefaultMix()), cmp.Or(config.TaskTime, time.Second)
	config.Keys, config.WritesPerKey, config.Joins = cmp.Or(config.Keys, 16), cmp.Or(config.WritesPerKey, 32), cmp.Or(config.Joins, 12)
	return &Generator{config: config, random: rand.New(rand.NewPCG(seed, 0)), keys: make([]*key, config.Keys)}
}

// Next returns a client's next call. Until a table exists, that is to create one.
func (g *Generator) Next() Call {
	switch kind := g.draw(Get, Export); {
	case len(g.tables) == 0 || kind == CreateTable:
		return g.createTable()
	case kind.OnKey():
		return g.onKey(kind)
	case kind == SubmitTask || (kind == CancelTask || kind == GetTask) && len(g.tasks) == 0:
		return g.submitTask()
	case kind == CancelTask || kind == GetTask:
		const recent = 4
		return Call{Kind: kind, Task: api.TaskSpec{ID: pick(g, g.tasks[max(len(g.tasks)-recent, 0):])}}
	default:
		return Call{Kind: kind}
	}
}

// Ended takes the outcome of a call, with the value if it was a Get.
func (g *Generator) Ended(call Call, value string, err error) {
	switch {
	case call.Kind == CreateTable && (err == nil || errors.Is(err, api.ErrExists)) && slices.Contains(g.wanted, call.Table):
		g.tables = append(g.tables, call.Table)
		g.wanted = slices.DeleteFunc(g.wanted, func(table string) bool { return table == call.Table })
		g.keys[g.random.IntN(len(g.keys))] = nil // so that the table is used while it is new
	case call.Kind.OnKey():
		if at := slices.IndexFunc(g.keys, func(k *key) bool { return k != nil && k.name == call.Key }); at >= 0 {
			g.keys[at].ended(call, value, err)
		}
	}
}

func (k *key) ended(call Call, value string, err error) {
	if err == nil {
		k.seen, k.read = cmp.Or(call.Value, value), max(k.read, strings.Count(value, valueEnd))
	} else if call.Kind == Append && errors.Is(err, api.ErrNotApplied) {
		k.failed++
	}
}

// Audit returns a read of every key that has been written, and a look at every task.
func (g *Generator) Audit() (calls []Call) {
	for _, k := range g.written {
		calls = append(calls, Call{Kind: Get, Table: k.table, Key: k.name})
	}
	for _, id := range g.tasks {
		calls = append(calls, Call{Kind: GetTask, Task: api.TaskSpec{ID: id}})
	}
	return calls
}

func (g *Generator) createTable() Call {
	if len(g.wanted) == 0 {
		g.wanted = append(g.wanted, g.name("table"))
	}
	return Call{Kind: CreateTable, Table: g.wanted[0]}
}

func (g *Generator) onKey(kind Kind) Call {
	k := g.keyFor(kind)
	if k.appendOnly && kind != Get {
		kind = Append
	}
	call := Call{Kind: kind, Table: k.table, Key: k.name}
	if kind == Get {
		return call
	}
	if k.writes++; k.writes == 1 {
		g.written = append(g.written, k)
	}
	if kind != Delete {
		call.Value = g.name("") + valueEnd
	}
	if kind == CompareAndSet {
		call.Expected = cmp.Or(k.seen, "never written")
	}
	return call
}

// keyFor keeps the keys that are only appended to in the even places.
func (g *Generator) keyFor(kind Kind) *key {
	at := g.random.IntN(len(g.keys))
	if kind == Append {
		at &^= 1
	} else if kind != Get {
		at = min(at|1, len(g.keys)-1)
	}
	if k := g.keys[at]; k == nil || k.writes >= g.config.WritesPerKey || kind != Get && k.unread() >= maxUnread {
		g.keys[at] = &key{table: g.tables[len(g.tables)-1], name: g.name("k"), appendOnly: at%2 == 0}
	}
	return g.keys[at]
}

func (g *Generator) submitTask() Call {
	seconds := strconv.FormatFloat(g.random.Float64()*g.config.TaskTime.Seconds(), 'f', 3, 64)
	if g.random.IntN(8) == 0 {
		seconds = "fail"
	}
	g.tasks = append(g.tasks, g.name("task"))
	return Call{Kind: SubmitTask, Task: api.TaskSpec{ID: g.tasks[len(g.tasks)-1], Command: TaskCommand, Args: []string{seconds}}}
}

// draw picks a kind from a range by the weights, and the first if none has any.
func (g *Generator) draw(first, last Kind) Kind {
	chosen, total := first, 0
	for kind := first; kind <= last; kind++ {
		if weight := g.config.Mix[kind]; weight > 0 {
			if total += weight; g.random.IntN(total) < weight {
				chosen = kind
			}
		}
	}
	return chosen
}

func (g *Generator) name(prefix string) string {
	g.serial++
	return prefix + strconv.Itoa(g.serial)
}

func pick[T any](g *Generator, among []T) T { return among[g.random.IntN(len(among))] }
