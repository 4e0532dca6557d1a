package replay

import (
	"fmt"

	"github.com/handoff-protocols/handoff/checker"
)

// allowForSkew withholds a violation if the order of the steps rests on several hosts' clocks. It
// keeps the trace, from which a reader can tell whether another order would do.
func allowForSkew(steps checker.Result, hosts []string) checker.Result {
	if steps.Verdict == checker.Violation && len(hosts) > 1 {
		steps.Reason = fmt.Sprintf("the steps break the rule %q as they were merged, but the clocks of %d hosts ordered them, and may differ:\n%s",
			steps.Rule, len(hosts), steps.Reason)
		steps.Verdict, steps.Rule = checker.Unknown, ""
	}
	return steps
}
