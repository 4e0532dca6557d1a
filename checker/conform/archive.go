package conform

import (
	"github.com/klauspost/compress/s2"

	"github.com/handoff-protocols/handoff/checker/internal/judge"
	"github.com/handoff-protocols/handoff/checker/internal/scratch"
)

// archive keeps instances on disk.
type archive[S any] struct {
	packer *judge.Packer[S]
	stored scratch.Map
}

func (a *archive[S]) put(byName map[string]*judge.Instance[S]) error {
	entries := make([]scratch.Entry, 0, len(byName))
	for name, instance := range byName {
		data, err := a.packer.Pack(instance)
		if err != nil {
			return err
		}
		entries = append(entries, scratch.Entry{Key: name, Value: s2.Encode(nil, data)})
	}
	return a.stored.Put(entries)
}

// get returns an instance as it was last put, or nil.
func (a *archive[S]) get(name string) (*judge.Instance[S], error) {
	compressed, err := a.stored.Get(name)
	if err != nil || compressed == nil {
		return nil, err
	}
	data, err := s2.Decode(nil, compressed)
	if err != nil {
		return nil, err
	}
	return a.packer.Unpack(data)
}
