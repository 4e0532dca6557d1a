package member

import (
	"fmt"
	"slices"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// journal holds the steps that the cores have taken and that are not yet in the history.
type journal struct {
	steps            *histories.Node
	committed, local []histories.Step
}

func (b *Base) startJournal() {
	if b.Recording() {
		b.steps = b.Recorder.Node(b.Self.Name, b.Starts)
	}
}

// Recording reports whether the cores should record.
func (b *Base) Recording() bool { return b.Recorder != nil }

// Note takes a core's recorded steps.
func (b *Base) Note(committed, local []histories.Step) {
	b.committed, b.local = append(b.committed, committed...), append(b.local, local...)
}

// RecordStored records steps that were stored under a number. They count once, however often this
// is called for that number.
func (b *Base) RecordStored(number uint64, steps []histories.Step) {
	if b.writeLocalSteps(); b.Recording() && b.err == nil && len(steps) > 0 {
		b.failRecording(b.steps.Apply("node "+b.Self.Name, number, steps...))
	}
}

// Exit stops the member for a reason of its own, if there is one, once the steps to it are recorded.
func (b *Base) Exit(reason error) {
	if reason != nil {
		b.writeLocalSteps()
		b.Fail(reason)
	}
}

func (b *Base) writeLocalSteps() {
	if len(b.local) > 0 && b.err == nil {
		b.failRecording(b.steps.Record(b.local...))
	}
	b.local = b.local[:0]
}

func (b *Base) writeCommittedSteps(index uint64) {
	if b.Fail(b.Store.Err()); len(b.committed) > 0 && b.err == nil {
		b.failRecording(b.steps.Apply(b.Self.Group, index, b.committed...))
	}
	b.committed = b.committed[:0]
}

func (b *Base) failRecording(err error) {
	if err != nil {
		b.Fail(fmt.Errorf("recording the history: %w", err))
	}
}

// ofRecordingClients drops the steps of sessions whose other half is in no history.
func ofRecordingClients(steps []histories.Step) []histories.Step {
	return slices.DeleteFunc(steps, func(step histories.Step) bool {
		_, recording := wire.SplitSession(retry.SessionID(step.Instance))
		return !recording
	})
}

func (b *Base) observe(clock uint64) {
	if b.Recording() {
		b.Recorder.Observe(clock)
	}
}

func (b *Base) clock() uint64 {
	if b.Recording() {
		return b.Recorder.Lamport()
	}
	return 0
}
