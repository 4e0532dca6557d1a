package sequential_test

import (
	"strings"
	"testing"

	"github.com/handoff-protocols/handoff/model/sequential"
)

// Each story is a list of operations with their answers. All but the last must be allowed.
func TestTaskTable(t *testing.T) {
	for story, allowed := range map[string]bool{
		"status absent, submit ok, submit exists, status queued, status running, status finished 1": true,
		"submit ok, status running, status unreachable, status running":                             true,
		"submit ok, cancel ok, status running, status finished, cancel ended":                       true,
		"submit ok, cancel ok, status refused, forget ok, cancel absent, submit ok, forget open":    true,

		"status queued":                                                   false,
		"submit ok, submit ok":                                            false,
		"submit ok, status absent":                                        false,
		"submit ok, status lost":                                          false,
		"submit ok, status cancelled":                                     false,
		"submit ok, cancel ok, status queued":                             false,
		"submit ok, status unreachable, status queued":                    false,
		"submit ok, status running, status unreachable, status launching": false,
		"submit ok, status gone, status finished":                         false,
		"submit ok, status finished 1, status finished 2":                 false,
		"submit ok, status failed, status unreachable":                    false,
		"submit ok, status failed, cancel ok":                             false,
		"submit ok, status failed, forget open":                           false,
		"submit ok, cancel ended, status running":                         false,
	} {
		model, operations := sequential.TaskTable(), strings.Split(story, ", ")
		task := model.Initial
		for i, operation := range operations {
			function, answer, _ := strings.Cut(operation, " ")
			seen := sequential.TaskAnswer(answer)
			input := map[string]sequential.TaskInput{
				"submit": sequential.SubmitTask(), "cancel": sequential.CancelTask(seen),
				"forget": sequential.ForgetTask(seen), "status": sequential.TaskStatus(seen),
			}[function]
			var got sequential.TaskAnswer
			if task, got = model.Apply(task, input); (got == seen) != (allowed || i < len(operations)-1) {
				t.Errorf("%s: the model answers %q to operation %d", story, got, i+1)
			}
		}
	}
}
