// Package world runs real protocol cores over a faulty network and checks them against their specs.
//
// Each core is wrapped in a [Party], which stands in for its driver: its store, its log, its timers.
// [Explore] tries every interleaving within some budgets, and judges each step that a core records
// as it happens. It checks the specs' liveness rules too, and that the cores take every action.
// [Run] follows one long, seeded schedule instead, and writes a history.
//
// Parties and messages may be any plain Go values, with maps, slices, pointers and unexported
// fields: they are cloned and compared by reflection. Tag a field `explore:"ignore"` if it never
// affects a decision. Parties must be deterministic and share nothing that changes.
package world

import (
	"fmt"

	"github.com/handoff-protocols/handoff/histories"
)

// World is some parties, the specs that judge them, and what may happen to them.
type World[M any] struct {
	Name    string
	Parties []Member[M]
	Specs   []Spec
	// Budgets say how often each thing may happen in an exploration. The keys are the constants
	// below and whatever the parties' steps spend. A missing one is zero, except that a missing cap
	// is unlimited, as is any budget of 255.
	Budgets map[string]int
}

// The budgets that the world itself spends. They are all faults. Without any, each message still
// takes any time, but those from one party to another arrive in order.
const (
	Losses = "losses"
	// Duplicates are copies, each of which may arrive at any later time.
	Duplicates = "duplicates"
	// Reorders are messages that any number of later ones may overtake.
	Reorders = "reorders"
	// Stalls are times that a party falls behind with its Prompt steps.
	Stalls = "stalls"
	// Timeouts are timers that fire early: while a message is in flight or a party has work to do.
	Timeouts = "timeouts"
	Crashes  = "crashes"
)

// Caps on several budgets together. They let an exploration try many combinations of a few events,
// without the product of them all.
const (
	// Faults caps the budgets above and Fault steps.
	Faults = "faults"
	// Total caps faults and the steps that spend a budget.
	Total = "total"
)

// Member is a party and its address.
type Member[M any] struct {
	Name  string
	Party Party[M]
}

// Party is a pointer to one process or replicated group.
type Party[M any] interface {
	// Receive handles a message.
	Receive(message M, out *Out[M])
	// Steps lists what the party can do on its own just now. It changes nothing.
	Steps() []Step[M]
}

// Waiter is a party that can have a client waiting. No client may wait for ever.
type Waiter interface {
	Waiting() bool
}

// NobodyWaits is the rule that is broken if a [Waiter] waits for ever.
const NobodyWaits = "no client waits for ever"

// Step is something that a party can do on its own.
type Step[M any] struct {
	// Name tells of the step in traces. Steps with one name share their fairness.
	Name string
	Kind Kind
	// Spends names a budget that the step needs, if any.
	Spends string
	Do     func(out *Out[M])
}

// Kind says when a step is taken.
type Kind uint8

// The kinds of step.
const (
	// Must is taken sooner or later: the end of a read from disk, the exit of a task.
	Must Kind = iota
	// Prompt is taken at once after the step that enabled it, as a commit mostly is. If the party
	// stalls instead, Prompt steps are like Must steps until none is left. It spends no budget.
	Prompt
	// Timer is taken sooner or later once nothing else must happen. Before that it spends Timeouts.
	Timer
	// May need never be taken: a client's call, an operator's command.
	May
	// Fault is a May step that spends Faults too: a connection that closes on one side.
	Fault
	// Crash is a Fault that spends Crashes. It can also come in the middle of the party's other
	// steps, after their records and before their messages.
	Crash
)

// Out collects what a party does in one step.
type Out[M any] struct {
	sent         []envelope[M]
	recorded     []histories.Step
	rule, reason string
	skipped      bool
}

type envelope[M any] struct {
	to      string
	message M
}

// Send puts a message on the network.
func (o *Out[M]) Send(to string, message M) { o.sent = append(o.sent, envelope[M]{to, message}) }

// Record hands steps to the specs.
func (o *Out[M]) Record(steps ...histories.Step) { o.recorded = append(o.recorded, steps...) }

// Break reports a broken rule that no spec can see, such as one about the contents of a store.
func (o *Out[M]) Break(rule, format string, args ...any) {
	if o.rule == "" {
		o.rule, o.reason = rule, fmt.Sprintf(format, args...)
	}
}

// Skip says that a Step turned out to be pointless and did nothing, so it spends no budget.
func (o *Out[M]) Skip() { o.skipped = true }

func (w *World[M]) addresses() (map[string]int, error) {
	addresses := map[string]int{}
	for i, member := range w.Parties {
		if _, taken := addresses[member.Name]; taken {
			return nil, fmt.Errorf("two parties are named %q", member.Name)
		}
		addresses[member.Name] = i
	}
	return addresses, nil
}

func isWaiting[M any](party Party[M]) bool {
	waiter, ok := party.(Waiter)
	return ok && waiter.Waiting()
}
