package histories

import (
	"errors"
	"fmt"
	"strconv"
)

// event is one line of a history, in any format.
type event struct {
	line int
	has  field // the fields that it gave

	kind, f             string
	process, key, value Value
	revision            uint64
	time                int64

	step Step
	life
	sequence, lamport uint64
	group             string
	entry

	lost string
	flaw error // in a value, which may turn out not to matter
}

// entry is the place of a replicated step in its group's log.
type entry struct{ index, part uint64 }

// field is a set of the fields that events have.
type field uint32

const (
	typeField field = 1 << iota
	processField
	fField
	keyField
	valueField
	revisionField

	// Only our own format has these.
	timeField
	nodeField
	incarnationField
	seqField
	lamportField
	groupField
	indexField
	partField
	specField
	instanceField
	actionField
	argsField
	lostField

	jepsenFields = timeField - 1
	stepFields   = nodeField | incarnationField | seqField | lamportField | specField | instanceField | actionField
)

// operationField returns the field of that name that every format has, or 0.
func operationField(name []byte) field {
	switch string(name) {
	case "type":
		return typeField
	case "process":
		return processField
	case "f":
		return fField
	case "key":
		return keyField
	case "value":
		return valueField
	case "revision":
		return revisionField
	}
	return 0
}

var ownFields = map[string]field{
	"time": timeField, "node": nodeField, "incarnation": incarnationField, "seq": seqField,
	"lamport": lamportField, "group": groupField, "index": indexField, "part": partField,
	"spec": specField, "instance": instanceField, "action": actionField, "args": argsField,
	"lost": lostField,
}

// claim notes that the event gave a field.
func (e *event) claim(f field, name []byte) error {
	if e.has&f != 0 {
		return fmt.Errorf("the field %s appears twice", name)
	}
	e.has |= f
	return nil
}

// set stores a field that every format has, from its canonical text.
func (e *event) set(f field, canonical []byte, names *names) {
	switch f {
	case typeField:
		e.kind = names.name(canonical)
	case fField:
		e.f = names.name(canonical)
	case processField:
		e.process = Value(names.intern(canonical))
	case keyField:
		e.key = valueOf(canonical)
	case valueField:
		e.value = valueOf(canonical)
	case revisionField:
		e.revision, _ = strconv.ParseUint(string(canonical), 10, 64) // only a hint, and 0 is none
	}
}

func (e *event) isStep() bool { return e.has&stepFields != 0 && e.has&typeField == 0 }

func (e *event) isNemesis() bool { return e.process == ":nemesis" || e.process == `"nemesis"` }

func (e *event) checkStep() error {
	if e.has&stepFields != stepFields {
		return errors.New("a protocol step needs node, incarnation, seq, lamport, spec, instance and action")
	}
	if (e.group != "") != (e.has&indexField != 0) {
		return errors.New("a replicated step needs both group and index")
	}
	return nil
}

// names saves copies of the short texts that a history repeats. Texts that collide evict each other.
type names [1024]string

func (n *names) intern(text []byte) string {
	const longest = 64
	if len(text) > longest {
		return string(text)
	}
	hash := 0
	for _, c := range text {
		hash = (hash*31 + int(c)) & (len(n) - 1)
	}
	if n[hash] != string(text) {
		n[hash] = string(text)
	}
	return n[hash]
}

// name returns a keyword or string without its punctuation.
func (n *names) name(canonical []byte) string {
	text := n.intern(canonical)
	if name, ok := Value(text).Text(); ok {
		return name
	}
	return text
}
