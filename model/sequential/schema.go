package sequential

import (
	"fmt"
	"strconv"
)

// Table is what a schema says of one name.
type Table struct {
	Exists     bool
	Definition string
	Changed    uint64 // the latest version of the schema that is known to have changed it
}

func (t Table) String() string {
	return fmt.Sprintf("%v since version %d", TableOutput{Found: t.Exists, Definition: t.Definition}, t.Changed)
}

// TableOp is an operation on one table of a schema.
type TableOp uint8

// The operations. A create is refused if the table exists, and a drop if it does not.
const (
	DescribeTable TableOp = iota
	CreateTable
	DropTable
)

// TableInput is an operation together with the version of the schema that its answer gave. Other
// tables move the version too, so it is the schema's choice. It is zero if no answer came.
type TableInput struct {
	Op         TableOp
	Definition string // for CreateTable
	Version    uint64
}

func (in TableInput) String() string {
	words := [...]string{"describe", "create " + strconv.Quote(in.Definition), "drop"}[in.Op]
	if in.Version == 0 {
		return words
	}
	return fmt.Sprintf("%s at version %d", words, in.Version)
}

// TableOutput is what an operation found.
type TableOutput struct {
	Found      bool   // the table existed before the operation
	Definition string // for DescribeTable
	// Backdated says that the answer's version is too low for the table's history. No right answer is.
	Backdated bool
}

func (out TableOutput) String() string {
	switch {
	case out.Backdated:
		return "a later version"
	case !out.Found:
		return "no table"
	case out.Definition == "":
		return "a table"
	default:
		return strconv.Quote(out.Definition)
	}
}

// Schema is one table of a schema, which starts without it. Each change to the table has a higher
// version than the last, and no answer has a lower one than the change that it shows.
func Schema() Model[Table, TableInput, TableOutput] {
	return Model[Table, TableInput, TableOutput]{
		Name:     "schema",
		Apply:    applyToTable,
		ReadOnly: func(in TableInput) bool { return in.Op == DescribeTable },
	}
}

func applyToTable(table Table, in TableInput) (Table, TableOutput) {
	out := TableOutput{Found: table.Exists, Backdated: in.Version < table.Changed}
	switch {
	case in.Op == DescribeTable:
		out.Definition = table.Definition
	case table.Exists == (in.Op == DropTable):
		out.Backdated = in.Version <= table.Changed
		table = Table{in.Op == CreateTable, in.Definition, max(table.Changed+1, in.Version)}
	}
	return table, out
}
