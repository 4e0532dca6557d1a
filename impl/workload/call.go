package workload

import (
	"fmt"
	"strings"

	"github.com/handoff-protocols/handoff/impl/api"
)

// Kind says which method of the client a call is.
type Kind uint8

// The kinds, each with the fields of a [Call] that it uses.
const (
	Get           Kind = iota // Table, Key
	Put                       // Table, Key, Value
	Append                    // Table, Key, Value
	CompareAndSet             // Table, Key, Expected, Value
	Create                    // Table, Key, Value
	Delete                    // Table, Key

	CreateTable // Table
	Schema
	SubmitTask // Task
	CancelTask // Task.ID
	GetTask    // Task.ID
	Export
	Status // never drawn: an operator asks for it first

	// The rest are an operator's. The caller gives each of Members an address, and starts it unless
	// the call is not applied.
	Move         // Shard, Group
	AbortMove    // Shard, Epoch
	Drain        // Group
	StopDraining // Group
	AddGroup     // Members
	Replace      // Old, and one of Members

	kinds
)

var names = [kinds]string{
	"get", "put", "append", "compare-and-set", "create", "delete", "create table", "schema", "submit task", "cancel task",
	"get task", "export", "status", "move", "abort move", "drain", "stop draining", "add group", "replace",
}

func (k Kind) String() string { return names[k] }

// OnKey reports whether the call is an operation on one key.
func (k Kind) OnKey() bool { return k <= Delete }

// Call is one call of a client or an operator.
type Call struct {
	Kind                        Kind
	Table, Key, Value, Expected string
	Task                        api.TaskSpec
	Shard, Group                string
	Epoch                       uint64
	Old                         string
	Members                     []api.Member
}

func (c Call) String() string {
	words := []string{c.Kind.String(), c.Table, c.Key, c.Expected, c.Value, c.Task.ID, c.Shard, c.Group, c.Old}
	if c.Epoch > 0 {
		words = append(words, fmt.Sprint("epoch ", c.Epoch))
	}
	for _, m := range c.Members {
		words = append(words, m.Name)
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// Mix gives each kind of call a weight. Clients' and operators' kinds are drawn apart.
type Mix [kinds]int

// DefaultMix has some of everything.
func DefaultMix() Mix {
	return Mix{
		Get: 60, Put: 20, Append: 60, CompareAndSet: 15, Create: 4, Delete: 4,
		CreateTable: 1, Schema: 1, SubmitTask: 6, CancelTask: 2, GetTask: 4, Export: 1,
		Move: 24, AbortMove: 8, Drain: 1, StopDraining: 4, AddGroup: 1, Replace: 2,
	}
}
