package bootstrap

import (
	"fmt"

	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// Model is the sequential model of the operations that Run records.
const Model = "schema"

// The operations, each with a table's name as its key. A create has the definition as its argument.
// A create or drop ends with [version done], and a describe with [version definition], or [version nil].
const (
	createTable   = "create-table"
	dropTable     = "drop-table"
	describeTable = "describe-table"
)

// SchemaModel reads those operations from a history.
func SchemaModel() replay.Model {
	return replay.NewModel(sequential.Schema(), decode, createTable, dropTable, describeTable)
}

func decode(op *histories.Operation) (in sequential.TableInput, out sequential.TableOutput, err error) {
	switch op.F {
	case createTable:
		definition, ok := op.Input.Text()
		if !ok {
			return in, out, fmt.Errorf("%s needs a definition, which is a string, but has %.80s", op.F, op.Input)
		}
		in = sequential.TableInput{Op: sequential.CreateTable, Definition: definition}
	case dropTable:
		in.Op = sequential.DropTable
	}
	if op.Outcome != histories.OK {
		return in, out, nil
	}
	first, second, _ := op.Output.Pair()
	version, isNumber := first.Int()
	out, fits := decodeAnswer(in.Op, second)
	if !isNumber || version < 0 || !fits {
		return in, out, op.End().Errorf("%s cannot end with %.80s: a change ends with [version true] or [version false], "+
			"and a describe with [version definition] or [version nil]", op.F, op.Output)
	}
	in.Version = uint64(version)
	return in, out, nil
}

func decodeAnswer(op sequential.TableOp, answer histories.Value) (out sequential.TableOutput, fits bool) {
	if op == sequential.DescribeTable {
		out.Definition, out.Found = answer.Text()
		return out, out.Found || answer == histories.Nil
	}
	out.Found = (answer == "true") == (op == sequential.DropTable)
	return out, answer == "true" || answer == "false"
}
