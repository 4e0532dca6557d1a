package protocol_test

import (
	"context"
	"fmt"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/model/twophase"
)

func ExampleProtocol_Check() {
	p := protocol.New(twophase.Definition, "model/twophase")
	variant := protocol.Variant{Set: map[string]int{"managers": 2}, Waive: []string{"LearnCommit: Commit was sent"}}
	result := p.Check(context.Background(), variant, explore.Options{})
	fmt.Println(result.Verdict, "of", result.Rule)
	fmt.Println(result.Replay)
	// Output:
	// violation of no manager is committed while another is aborted
	// handoff check twophase --waive 'LearnCommit: Commit was sent' --set managers=2
}
