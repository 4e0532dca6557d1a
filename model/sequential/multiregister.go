package sequential

import (
	"encoding/binary"
	"maps"
	"slices"
	"strings"
)

// Transaction reads and writes several registers at once, in order.
type Transaction []Part

// Part is one read or write of a Transaction.
type Part struct {
	Register string
	Write    bool
	Value    string // to write
}

func (t Transaction) String() string {
	parts := make([]string, len(t))
	for i, part := range t {
		if parts[i] = "read " + part.Register; part.Write {
			parts[i] = "write " + part.Register + " " + orNil(part.Value)
		}
	}
	return "txn [" + strings.Join(parts, ", ") + "]"
}

// Reads holds what the reads of a Transaction returned, in order.
type Reads struct{ packed string }

// ReadsOf returns the output of a Transaction whose reads returned the values.
func ReadsOf(values ...string) Reads { return Reads{pack(values)} }

func (r Reads) String() string {
	values := unpack(r.packed)
	if len(values) == 0 {
		return ""
	}
	for i, value := range values {
		values[i] = orNil(value)
	}
	return "[" + strings.Join(values, ", ") + "]"
}

// Registers is the state of a MultiRegister.
type Registers struct{ packed string } // name, value, name, value: sorted, and without empty values

func registersOf(values map[string]string) Registers {
	var flat []string
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if values[name] != "" {
			flat = append(flat, name, values[name])
		}
	}
	return Registers{pack(flat)}
}

func (r Registers) values() map[string]string {
	values := map[string]string{}
	for pair := range slices.Chunk(unpack(r.packed), 2) {
		values[pair[0]] = pair[1]
	}
	return values
}

func (r Registers) String() string {
	var pairs []string
	for pair := range slices.Chunk(unpack(r.packed), 2) {
		pairs = append(pairs, pair[0]+" "+pair[1])
	}
	return "{" + strings.Join(pairs, ", ") + "}"
}

// MultiRegister is a set of named registers under atomic transactions.
// A register that initial does not name starts as the empty string, which prints as nil.
func MultiRegister(initial map[string]string) Model[Registers, Transaction, Reads] {
	return Model[Registers, Transaction, Reads]{
		Name:     "multi-register",
		Initial:  registersOf(initial),
		Apply:    applyTransaction,
		ReadOnly: Transaction.readOnly,
	}
}

func (t Transaction) readOnly() bool {
	return !slices.ContainsFunc(t, func(part Part) bool { return part.Write })
}

func applyTransaction(state Registers, t Transaction) (Registers, Reads) {
	values := state.values()
	var reads []string
	for _, part := range t {
		if part.Write {
			values[part.Register] = part.Value
		} else {
			reads = append(reads, values[part.Register])
		}
	}
	if !t.readOnly() {
		state = registersOf(values)
	}
	return state, ReadsOf(reads...)
}

// pack joins strings into one comparable value, each after its length.
func pack(texts []string) string {
	var packed []byte
	for _, text := range texts {
		packed = append(binary.BigEndian.AppendUint32(packed, uint32(len(text))), text...)
	}
	return string(packed)
}

func unpack(packed string) []string {
	var texts []string
	for packed != "" {
		end := 4 + binary.BigEndian.Uint32([]byte(packed[:4]))
		texts, packed = append(texts, packed[4:end]), packed[end:]
	}
	return texts
}

func orNil(value string) string {
	if value == "" {
		return "nil"
	}
	return value
}
