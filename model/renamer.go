package model

import "strings"

// Renamer exchanges the interchangeable identifiers in states. It is for one goroutine. The states
// that it is given must have had their padding cleared, by [Machine.Key] or by its own Append methods.
type Renamer[S any] struct {
	*atlas
	machine     *Machine[S]
	best, trial S
	found       bool
	chosen      uint64   // the number of a renaming
	marks       []uint64 // of the steps that were last hashed
	markedUnder uint64
	images      []S         // of their ends
	table       *tabulation // if there are few renamings
	_           [128]byte   // keeps another goroutine's renamer off these cache lines
}

// Symmetric reports whether the machine has identifiers to exchange.
func (m *Machine[S]) Symmetric() bool { return m.atlas != nil && m.atlas.renamings > 1 }

// Renamer returns nil unless the machine is symmetric.
func (m *Machine[S]) Renamer() *Renamer[S] {
	if !m.Symmetric() {
		return nil
	}
	r := &Renamer[S]{atlas: m.atlas, machine: m}
	if r.canTabulate(m.size) {
		r.table = newTabulation(r.atlas, m.size)
	}
	return r
}

// Hash returns a fingerprint that is the same for all renamings of a state. It is never zero.
func (r *Renamer[S]) Hash(s *S) uint64 {
	if r.table != nil {
		r.table.compare(r.key(s))
		return r.table.least()
	}
	return Hash(r.key(r.Canonical(s)))
}

// AppendHashes appends the Hash of each successor of a state, or zero for one that is equal to that
// state. It returns how many are not.
func (r *Renamer[S]) AppendHashes(hashes []uint64, from *S, successors []S) (_ []uint64, changes int) {
	own, t := r.clearPadding(from, successors), r.table
	if t != nil {
		t.moveTo(own)
	}
	r.marks = append(r.marks[:0], make([]uint64, len(successors))...)
	for i := range successors {
		var hash uint64
		if string(r.key(&successors[i])) != string(own) {
			if hash, changes = r.Hash(&successors[i]), changes+1; t != nil {
				r.marks[i] = spread(t.gain(r.chosen))
			}
		}
		hashes = append(hashes, hash)
	}
	r.markedUnder = r.chosen
	return hashes, changes
}

// RenamedMarks returns the marks that the steps last given to AppendHashes have under the chosen
// renaming. It takes the same states, and the marks last until the renamer's next call.
func (r *Renamer[S]) RenamedMarks(from *S, successors []S) []uint64 {
	if r.table != nil && r.markedUnder == r.chosen {
		return r.marks
	}
	r.images = append(r.images[:0], successors...)
	for i := range successors {
		r.Rename(&r.images[i], &successors[i])
	}
	r.Rename(&r.trial, from)
	r.marks, r.markedUnder = r.AppendMarks(r.marks[:0], &r.trial, r.images), r.chosen
	return r.marks
}

// AppendMarks appends a mark for the step to each successor of a state, or zero for one that changes
// nothing. Marks tell apart the steps out of one state, names and all, and cost less than hashes.
func (r *Renamer[S]) AppendMarks(marks []uint64, from *S, successors []S) []uint64 {
	if r.table == nil {
		marks, _ = r.machine.AppendHashes(marks, from, successors)
		return marks
	}
	own := r.clearPadding(from, successors)
	weight := weigh(own)
	for i := range successors {
		var mark uint64
		if key := r.key(&successors[i]); string(key) != string(own) {
			mark = spread(weigh(key) - weight)
		}
		marks = append(marks, mark)
	}
	return marks
}

// clearPadding returns the key of the state.
func (r *Renamer[S]) clearPadding(from *S, successors []S) []byte {
	if len(r.machine.padding) > 0 {
		for i := range successors {
			r.machine.Key(&successors[i], nil)
		}
	}
	return r.machine.Key(from, nil)
}

// HashesCompared returns how many hashes of a state Hash takes the least of. A collision is at
// most that many times as likely.
func (r *Renamer[S]) HashesCompared() int {
	if r.table != nil {
		return len(r.table.renamings)
	}
	return 1
}

// String names the types of the identifiers.
func (r *Renamer[S]) String() string {
	var types []string
	for _, f := range r.families {
		types = append(types, f.typ.Name())
	}
	return strings.Join(types, " and ")
}

// Renamings returns the number of ways to exchange the identifiers.
func (r *Renamer[S]) Renamings() uint64 { return r.renamings }

// Choose picks a renaming, by a number below Renamings. Zero changes nothing.
func (r *Renamer[S]) Choose(number uint64) { r.chosen = number }

// Rename sets twin to a state under the chosen renaming.
func (r *Renamer[S]) Rename(twin, s *S) {
	if r.table != nil {
		r.table.renamings[r.chosen].apply(r.key(twin), r.key(s))
	} else {
		r.rename(r.key(twin), r.key(s), new(r.numbered(r.chosen)))
	}
}

func (r *Renamer[S]) key(s *S) []byte { return bytesOf(s)[:r.machine.size] }
