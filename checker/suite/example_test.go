package suite_test

import (
	"context"
	"fmt"
	"log"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/checker/protocol"
	"github.com/handoff-protocols/handoff/checker/suite"
)

func ExampleProtocols() {
	takeover, err := protocol.Find("takeover", suite.Protocols())
	if err != nil {
		log.Fatal(err)
	}
	result := takeover.Check(context.Background(), protocol.Variant{Bug: "MB-17766"}, explore.Options{})
	fmt.Println(result.Verdict, "of", result.Rule)
	// Output: violation of a group that serves holds every acknowledged write
}
