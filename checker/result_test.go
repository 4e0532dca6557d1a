package checker_test

import (
	"fmt"

	"github.com/handoff-protocols/handoff/checker"
)

func ExampleWorst() {
	var results []checker.Result
	fmt.Println("nothing:", checker.Worst(results...))
	for _, verdict := range []checker.Verdict{checker.OK, checker.Unknown, checker.Error, checker.Violation, checker.Error} {
		results = append(results, checker.Result{Verdict: verdict})
		worst := checker.Worst(results...)
		fmt.Printf("and %s: %s, status %d\n", verdict, worst, worst.ExitStatus())
	}
	// Output:
	// nothing: unknown
	// and ok: ok, status 0
	// and unknown: unknown, status 3
	// and error: error, status 2
	// and violation: violation, status 1
	// and error: violation, status 1
}
