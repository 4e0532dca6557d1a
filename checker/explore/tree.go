package explore

import "slices"

// tree says how each state was first reached. The states themselves are not kept: any of them can
// be made again from the initial one.
//
// States are numbered level by level, from 0 for the initial state.
type tree struct {
	pages []page
	shelf *shelf[link]
	count uint32
	ends  []uint32 // for each whole level, the number after its last state
}

// link says that a state is the nth successor of its parent.
type link struct{ parent, nth uint32 }

// page holds some links, or says where they are on the shelf.
type page struct {
	links []link
	at    int64
}

const (
	pageLinks = 1 << 12
	maxStates = 1<<32 - 1<<24
)

// add numbers some states and returns the first number.
func (t *tree) add(links []link) uint32 {
	first := t.count
	for len(links) > 0 {
		if t.count%pageLinks == 0 {
			t.turnPage()
		}
		n := copy(t.pages[t.count/pageLinks].links[t.count%pageLinks:], links)
		links, t.count = links[n:], t.count+uint32(n)
	}
	return first
}

func (t *tree) turnPage() {
	links := t.shelf.allocate()
	if last := len(t.pages) - 1; links == nil && last >= 0 {
		links = t.pages[last].links
		t.pages[last] = page{at: t.shelf.put(links)}
	}
	t.pages = append(t.pages, page{links: slices.Grow(links[:0], pageLinks)[:pageLinks]})
}

// linkReader reads links for one goroutine. It keeps the latest page that it took from the shelf.
type linkReader struct {
	held page
}

func (r *linkReader) link(t *tree, state uint32) link {
	p := t.pages[state/pageLinks]
	if p.links != nil {
		return p.links[state%pageLinks]
	}
	if r.held.links == nil || r.held.at != p.at {
		r.held = page{slices.Grow(r.held.links[:0], pageLinks)[:pageLinks], p.at}
		if !t.shelf.get(p.at, r.held.links) {
			clear(r.held.links) // the search has been ended
		}
	}
	return r.held.links[state%pageLinks]
}

// path returns which successor to take at each step from the initial state to another.
func (t *tree) path(state uint32) (path []int) {
	for reader := new(linkReader); state != 0; {
		from := reader.link(t, state)
		path, state = append(path, int(from.nth)), from.parent
	}
	slices.Reverse(path)
	return path
}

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
