package sequential_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/model/sequential"
)

func TestSchemaFollowsOneTable(t *testing.T) {
	type (
		in  = sequential.TableInput
		out = sequential.TableOutput
	)
	model := sequential.Schema()
	table := model.Initial
	for i, step := range []struct {
		in   in
		want out
	}{
		{in{Op: sequential.DescribeTable}, out{}},
		{in{Op: sequential.DropTable, Version: 2}, out{}},
		{in{Op: sequential.CreateTable, Definition: "x", Version: 3}, out{}},
		{in{Op: sequential.CreateTable, Definition: "y", Version: 3}, out{Found: true}},
		{in{Op: sequential.DescribeTable, Version: 3}, out{Found: true, Definition: "x"}},
		{in{Op: sequential.DescribeTable, Version: 2}, out{Found: true, Definition: "x", Backdated: true}},
		{in{Op: sequential.DropTable, Version: 3}, out{Found: true, Backdated: true}},
		{in{Op: sequential.DescribeTable, Version: 4}, out{}},
	} {
		var got out
		table, got = model.Apply(table, step.in)
		if diff := cmp.Diff(step.want, got); diff != "" {
			t.Errorf("step %d, %v:\n%s", i, step.in, diff)
		}
	}
}
