// Package twophase specifies two-phase commit, as a calibration model: other checkers agree on
// its number of states.
//
// A coordinator commits only once every resource manager has prepared, and may abort before that.
// Messages stay for ever once sent, which covers any delay and any duplication.
package twophase

import (
	"embed"
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/model"
)

//go:embed twophase.go
var source embed.FS

// Definition is the spec with its default bounds.
var Definition = model.Definition[State, Bounds]{
	Bounds: Bounds{Managers: 5},
	Spec:   Spec,
	Source: source,
	Defences: map[string]string{
		"Hear: the coordinator is undecided": "Hearing after the decision does no harm, but would add states.",
		"Prepare: the manager is working":    "It keeps a manager's decision final, which the model's one rule does not ask.",
	},
}

// Bounds limit an exploration.
type Bounds struct {
	Managers int `range:"1..12" help:"resource managers"`
}

// Manager identifies a resource manager.
type Manager uint8

func (m Manager) String() string { return fmt.Sprintf("m%d", uint8(m)) }

// Status is how far a party has come. The coordinator is never Prepared.
type Status uint8

// The statuses.
const (
	Working Status = iota
	Prepared
	Committed
	Aborted
)

func (s Status) String() string { return [...]string{"working", "prepared", "committed", "aborted"}[s] }

// State is the whole system.
type State struct {
	HeardFrom    model.Set[Manager] // the managers that the coordinator knows to be prepared
	SentPrepared model.Set[Manager]
	SentCommit   bool
	SentAbort    bool
	Coordinator  Status
	Count        uint8      // how many of Managers take part
	Managers     [12]Status `index:"Manager"`
}

// Spec returns two-phase commit within some bounds.
func Spec(b Bounds) model.Spec[State] {
	managers := model.Range[Manager](b.Managers)
	return model.Spec[State]{
		Name: "twophase",
		Init: State{Count: uint8(b.Managers)},
		Actions: slices.Concat(
			model.By("coordinator",
				model.ForEach("Hear", (*State).Hear, managers),
				model.Do("Commit", (*State).Commit),
				model.Do("Abort", (*State).Abort),
			),
			model.By("manager",
				model.ForEach("Prepare", (*State).Prepare, managers),
				model.ForEach("GiveUp", (*State).GiveUp, managers),
				model.ForEach("LearnCommit", (*State).LearnCommit, managers),
				model.ForEach("LearnAbort", (*State).LearnAbort, managers),
			),
		),
		Rules: model.Rules(
			model.Always("no manager is committed while another is aborted", (*State).agreed),
			model.Sometimes("every manager commits", (*State).allCommitted),
		),
		Done:       (*State).allDecided,
		Symmetries: model.Symmetries(model.Interchangeable(managers...)),
	}
}

// Hear notes that a manager is prepared.
func (s *State) Hear(t *model.Step, m Manager) {
	if s.undecided(t) && t.Need("the manager sent Prepared", s.SentPrepared.Has(m)) {
		s.HeardFrom.Add(m)
	}
}

// Commit decides to commit.
func (s *State) Commit(t *model.Step) {
	if s.undecided(t) && t.Need("it has heard from every manager", s.HeardFrom.Len() == int(s.Count)) {
		s.Coordinator, s.SentCommit = Committed, true
	}
}

// Abort decides to abort, for any reason.
func (s *State) Abort(t *model.Step) {
	if s.undecided(t) {
		s.Coordinator, s.SentAbort = Aborted, true
	}
}

func (s *State) undecided(t *model.Step) bool {
	return t.Need("the coordinator is undecided", s.Coordinator == Working)
}

// Prepare promises to follow the coordinator.
func (s *State) Prepare(t *model.Step, m Manager) {
	if t.Need("the manager is working", s.Managers[m] == Working) {
		s.Managers[m] = Prepared
		s.SentPrepared.Add(m)
	}
}

// GiveUp aborts without asking.
func (s *State) GiveUp(t *model.Step, m Manager) {
	if t.Need("the manager is working", s.Managers[m] == Working) {
		s.Managers[m] = Aborted
	}
}

// LearnCommit follows a decision to commit.
func (s *State) LearnCommit(t *model.Step, m Manager) {
	if t.Need("Commit was sent", s.SentCommit) {
		s.Managers[m] = Committed
	}
}

// LearnAbort follows a decision to abort.
func (s *State) LearnAbort(t *model.Step, m Manager) {
	if t.Need("Abort was sent", s.SentAbort) {
		s.Managers[m] = Aborted
	}
}

func (s *State) agreed() bool { return !s.any(Committed) || !s.any(Aborted) }

func (s *State) allCommitted() bool { return s.allDecided() && !s.any(Aborted) }

func (s *State) allDecided() bool { return !s.any(Working) && !s.any(Prepared) }

func (s *State) any(status Status) bool { return slices.Contains(s.Managers[:s.Count], status) }
