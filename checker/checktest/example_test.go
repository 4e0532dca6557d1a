package checktest_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/handoff-protocols/handoff/checker/checktest"
	"github.com/handoff-protocols/handoff/model/twophase"
)

func ExampleSpec() {
	var t testing.TB = printer{} // in a test, its own t
	result := checktest.Spec(t, twophase.Spec(twophase.Bounds{Managers: 3}))
	fmt.Println(result.Verdict)
	// Output: ok
}

// printer stands in for a test.
type printer struct{ testing.TB }

func (printer) Helper()                  {}
func (printer) Context() context.Context { return context.Background() }
func (printer) Error(args ...any)        { fmt.Println(args...) }
