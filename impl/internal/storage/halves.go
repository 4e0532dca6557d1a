package storage

import "iter"

// swappedKey is present while the state and the stage have each other's places in the store.
const swappedKey = ReplicaPrefix + "w"

// halves is a Store whose state and stage can change places at once, however much they hold.
// A range that starts in either must end there.
type halves struct {
	Store
	swapped bool
	key     []byte
}

func newHalves(below Store) *halves {
	_, swapped := below.Get([]byte(swappedKey))
	return &halves{Store: below, swapped: swapped}
}

func (h *halves) swap() {
	if h.swapped = !h.swapped; h.swapped {
		h.Store.Set([]byte(swappedKey), nil)
	} else {
		h.Store.Delete([]byte(swappedKey))
	}
}

// shift returns what to add to the first byte of a key to find its place, or to come back from there.
func shift(swapped bool, key []byte) int {
	const distance = 2 // from StatePrefix to StagePrefix
	switch {
	case !swapped || len(key) == 0:
		return 0
	case key[0] == StatePrefix[0]:
		return distance
	case key[0] == StagePrefix[0]:
		return -distance
	default:
		return 0
	}
}

// shifted returns the key itself, or a changed copy in room.
func shifted(room *[]byte, key []byte, by int) []byte {
	if by == 0 || len(key) == 0 {
		return key
	}
	*room = append(append((*room)[:0], byte(int(key[0])+by)), key[1:]...)
	return *room
}

func (h *halves) place(key []byte) []byte { return shifted(&h.key, key, shift(h.swapped, key)) }

func (h *halves) Get(key []byte) ([]byte, bool) { return h.Store.Get(h.place(key)) }
func (h *halves) Set(key, value []byte)         { h.Store.Set(h.place(key), value) }
func (h *halves) Delete(key []byte)             { h.Store.Delete(h.place(key)) }

func (h *halves) DeleteRange(from, to []byte) {
	h.Store.DeleteRange(h.place(from), shifted(new([]byte), to, shift(h.swapped, from)))
}

func (h *halves) Scan(from, to []byte) iter.Seq2[[]byte, []byte] {
	return scanShifted(h.Store, from, to, shift(h.swapped, from))
}

// View is right only if a swap has been committed before.
func (h *halves) View() View { return halvesView{h.Store.View(), h.swapped} }

type halvesView struct {
	View
	swapped bool
}

func (v halvesView) Get(key []byte) ([]byte, bool) {
	return v.View.Get(shifted(new([]byte), key, shift(v.swapped, key)))
}

func (v halvesView) Scan(from, to []byte) iter.Seq2[[]byte, []byte] {
	return scanShifted(v.View, from, to, shift(v.swapped, from))
}

func scanShifted(below Reader, from, to []byte, by int) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		var room []byte
		for key, value := range below.Scan(shifted(new([]byte), from, by), shifted(new([]byte), to, by)) {
			if !yield(shifted(&room, key, -by), value) {
				return
			}
		}
	}
}
