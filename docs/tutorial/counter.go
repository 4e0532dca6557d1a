package main

import (
	"strconv"

	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// counter is what clients should see: each increment returns one more than the last.
var counter = replay.NewModel(sequential.Model[int, string, string]{
	Name:  "counter",
	Apply: func(count int, _ string) (int, string) { return count + 1, strconv.Itoa(count + 1) },
}, func(op *histories.Operation) (input, output string, err error) { return op.F, op.Output.String(), nil }, "increment")
