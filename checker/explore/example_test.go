package explore_test

import (
	"context"
	"fmt"

	"github.com/handoff-protocols/handoff/checker/explore"
	"github.com/handoff-protocols/handoff/model/twophase"
)

func ExampleSpec() {
	result := explore.Spec(context.Background(), twophase.Spec(twophase.Bounds{Managers: 5}), explore.Options{})
	fmt.Println(result.Verdict, result.States)
	// Output: ok 314
}
