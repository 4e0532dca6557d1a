package linearize

import (
	"cmp"
	"slices"
)

// When no value is left twice, every need names its source. A write, the reads of its value, the
// compare-and-set that replaces it, the reads of that value and so on form a block that nothing
// can interrupt. It remains to order the blocks, after Gibbons and Korach's zones ("Testing shared
// memories", 1997): A must precede B if A's first return is before B's last call. If any order
// satisfies that, the order by the sum of those two times does.

// block is a run of operations that every linearization keeps together.
type block struct {
	ops       []int
	half, odd int64 // of the sum of its first return and last call, which could overflow
}

// byZones decides a register whose values are unique, and leaves any other undecided.
func (r *register) byZones() decision {
	certain, doubts := r.partition()
	if len(doubts) > 0 || slices.Max(r.writers) > 1 {
		return decision{outcome: undecided}
	}
	blocks, strays := r.blocks(certain)
	if len(strays) > 0 {
		return decision{outcome: illegal, suspects: strays}
	}
	slices.SortFunc(blocks[1:], func(a, b block) int { // the block of the initial value stays first
		if a.half != b.half {
			return cmp.Compare(a.half, b.half)
		}
		return cmp.Compare(a.odd, b.odd)
	})
	order := certain[:0]
	now, latest := int64(beginning), block{}
	for _, b := range blocks {
		for _, op := range b.ops {
			if s := r.spans[op]; s.ret < now {
				return decision{outcome: illegal, suspects: slices.Concat(latest.ops, b.ops)}
			} else if s.call > now {
				now, latest = s.call, b
			}
		}
		order = append(order, b.ops...)
	}
	return decision{outcome: legal, order: order}
}

// blocks groups the operations. If some fit no block, it returns them and their rivals as strays.
func (r *register) blocks(certain []int) (blocks []block, strays []int) {
	needing := groupBy(certain, len(r.writers), func(op int) value { return r.ops[op].needs })
	all := make([]int, 0, len(certain))
	blocks = make([]block, 0, len(r.writers))
	follow := func(start int, v value) {
		for v != none {
			next := -1
			for _, op := range needing.of(v) {
				if r.ops[op].leaves == none {
					all = append(all, op)
				} else {
					next = op
				}
			}
			if v = none; next >= 0 {
				all, v = append(all, next), r.ops[next].leaves
			}
		}
		blocks = append(blocks, r.block(all[start:]))
	}
	follow(0, initialValue)
	for _, op := range certain {
		if r.ops[op].needs == none {
			all = append(all, op)
			follow(len(all)-1, r.ops[op].leaves)
		}
	}
	if len(all) == len(certain) {
		return blocks, nil
	}
	return nil, r.strays(certain, all)
}

func (r *register) block(ops []int) block {
	firstReturn, lastCall := int64(never), int64(beginning)
	for _, op := range ops {
		firstReturn, lastCall = min(firstReturn, r.spans[op].ret), max(lastCall, r.spans[op].call)
	}
	differing := firstReturn ^ lastCall
	return block{ops: ops, half: firstReturn&lastCall + differing>>1, odd: differing & 1}
}

// strays returns the operations that need the same value as one that is in no block.
func (r *register) strays(certain, inBlocks []int) []int {
	placed, contested := make([]bool, len(r.ops)), map[value]bool{}
	for _, op := range inBlocks {
		placed[op] = true
	}
	for _, op := range certain {
		if !placed[op] {
			contested[r.ops[op].needs] = true
		}
	}
	return slices.DeleteFunc(certain, func(op int) bool { return !contested[r.ops[op].needs] })
}

// groups holds operations by value, in one allocation.
type groups struct {
	ops    []int
	starts []int32
}

// groupBy keeps the order of the operations, and leaves out those whose value is none.
func groupBy(ops []int, values int, valueOf func(op int) value) groups {
	starts := make([]int32, values+2)
	for _, op := range ops {
		if v := valueOf(op); v != none {
			starts[v+2]++
		}
	}
	for v := range values {
		starts[v+2] += starts[v+1]
	}
	grouped := make([]int, starts[values+1])
	for _, op := range ops {
		if v := valueOf(op); v != none {
			grouped[starts[v+1]] = op
			starts[v+1]++
		}
	}
	return groups{grouped, starts}
}

func (g groups) of(v value) []int { return g.ops[g.starts[v]:g.starts[v+1]] }
