package judge

import (
	"math"
	"reflect"
	"slices"
	"unsafe"

	"github.com/fxamacker/cbor/v2"

	"github.com/handoff-protocols/handoff/model"
)

// Packer turns the instances of one spec into bytes, which only it can read back.
type Packer[S any] struct {
	machine *model.Machine[S]
	idTypes []reflect.Type
	keyed   map[string]S // a state that is not flat cannot be rebuilt, so one is kept for each key
	scratch []byte
}

type packed struct {
	_        struct{} `cbor:",toarray"`
	State    []byte
	Sent     model.Sent
	IDTypes  []int
	Names    []string
	Rejected bool
}

// Strings here hold any bytes, and nothing that was written is too long to read.
var unpacking, _ = cbor.DecOptions{UTF8: cbor.UTF8DecodeInvalid, MaxArrayElements: math.MaxInt32, MaxMapPairs: math.MaxInt32}.DecMode()

// Packer returns a packer for the judge's instances.
func (j *Judge[S]) Packer() *Packer[S] {
	return &Packer[S]{machine: j.Machine, keyed: map[string]S{}}
}

// Pack returns an instance as bytes.
func (p *Packer[S]) Pack(in *Instance[S]) ([]byte, error) {
	if in.Rejected {
		return cbor.Marshal(packed{Rejected: true})
	}
	record := packed{State: p.machine.Key(&in.State, &p.scratch), Sent: in.Sent}
	if !p.machine.Flat() {
		p.keyed[string(record.State)] = p.machine.Clone(&in.State)
	}
	for _, known := range in.Names {
		if !slices.Contains(p.idTypes, known.id) {
			p.idTypes = append(p.idTypes, known.id)
		}
		record.IDTypes, record.Names = append(record.IDTypes, slices.Index(p.idTypes, known.id)), append(record.Names, known.text)
	}
	return cbor.Marshal(record)
}

// Unpack returns the instance that was packed.
func (p *Packer[S]) Unpack(data []byte) (*Instance[S], error) {
	var record packed
	if err := unpacking.Unmarshal(data, &record); err != nil || record.Rejected {
		return &Instance[S]{Rejected: true}, err
	}
	in := &Instance[S]{Sent: record.Sent}
	if p.machine.Flat() {
		copy(unsafe.Slice((*byte)(unsafe.Pointer(&in.State)), unsafe.Sizeof(in.State)), record.State)
	} else {
		state := p.keyed[string(record.State)]
		in.State = p.machine.Clone(&state)
	}
	for i, text := range record.Names {
		in.Names = append(in.Names, name{p.idTypes[record.IDTypes[i]], text})
	}
	return in, nil
}
