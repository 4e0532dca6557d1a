package explore

// tree says how each state was first reached. The states themselves are not kept: any of them can
// be made again from the initial one.
//
// States are numbered level by level, from 0 for the initial state.
type tree struct {
	pages [][]link
	count uint32
	ends  []uint32 // for each whole level, the number after its last state
}

// link says that a state is the nth successor of its parent.
type link struct{ parent, nth uint32 }

const (
	pageLinks = 1 << 12
	maxStates = 1<<32 - 1<<24
)

// add numbers some states and returns the first number.
func (t *tree) add(links []link) uint32 {
	first := t.count
	for len(links) > 0 {
		if t.count%pageLinks == 0 {
			t.pages = append(t.pages, make([]link, pageLinks))
		}
		n := copy(t.pages[t.count/pageLinks][t.count%pageLinks:], links)
		links, t.count = links[n:], t.count+uint32(n)
	}
	return first
}

func (t *tree) link(state uint32) link { return t.pages[state/pageLinks][state%pageLinks] }

func (t *tree) endLevel() { t.ends = append(t.ends, t.count) }

// level returns the numbers of the states at a depth.
func (t *tree) level(depth int) (from, to uint32) {
	if depth > 0 {
		from = t.ends[depth-1]
	}
	return from, t.ends[depth]
}

// depth returns the depth of the last whole level.
func (t *tree) depth() int { return max(len(t.ends)-1, 0) }

// settled returns the number of states in whole levels.
func (t *tree) settled() uint32 {
	if len(t.ends) == 0 {
		return 0
	}
	return t.ends[t.depth()]
}
