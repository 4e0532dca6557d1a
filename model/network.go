package model

import (
	"fmt"
	"reflect"
	"slices"
	"unsafe"

	"github.com/zeebo/xxh3"
)

// Network holds the messages of one type that are in flight, such as Network[Offer, [4]Offer]. A
// state has one network for each type of message, and [Receive] takes messages from it.
//
// Messages arrive in any order and after any delay. Sending one that is still in flight adds
// nothing, so a party may resend for ever. The state's [Faults] say how many are lost or duplicated.
//
// One counter in a message may be tagged `model:"watermark"`. The message then stands for the same
// one with any lower value too, so that a stream of any length takes one place.
type Network[M comparable, A Array[M]] struct {
	flight Queue[M, A] // sorted, so that the order of sending leaves no trace
}

// Faults are the budgets that the networks of a state share. Without a field of this type in the
// state, no message is lost or duplicated.
//
// With Unlimited duplicates, a message stays in flight until it is lost. That allows more than any
// finite budget, and often has fewer states.
type Faults struct {
	Losses     Budget
	Duplicates Budget
}

// Send puts a message in flight.
func (n *Network[M, A]) Send(t *Step, message M) {
	shape := t.shapeOf(reflect.TypeFor[M]())
	if t.sent != nil {
		t.sent.add(shape, bytesOf(&message))
		return
	}
	flight := n.flight.slice()
	for i := range flight {
		switch other := bytesOf(&flight[i]); shape.compare(bytesOf(&message), other) {
		case 0:
			shape.setLevel(other, max(shape.level(other), shape.level(bytesOf(&message))))
			return
		case -1:
			n.flight.insert(i, message)
			return
		}
	}
	n.flight.Push(message)
}

// carrier is a Network of M, whatever its capacity.
type carrier[M comparable] interface{ carries(M) }

func (*Network[M, A]) carries(M) {}

// anyNetwork is a Network, whatever it carries.
type anyNetwork interface{ messages() []string }

func (n *Network[M, A]) messages() []string {
	texts := make([]string, n.flight.Len())
	for i, message := range n.flight.slice() {
		texts[i] = call(reflect.TypeFor[M]().Name(), message)
	}
	return texts
}

// Receive makes an action that takes a message from the state's network of M. If a guard refuses,
// the message stays in flight. A recorded step must name a message that was sent.
func Receive[S any, M comparable](name string, do func(*S, *Step, M)) Action[S] {
	return Action[S]{
		About: About{Name: name, Func: reflect.ValueOf(do), Param: reflect.TypeFor[M](), Receives: true},
		body:  receiver[S, M](do),
	}
}

// WasSent is the guard that refuses a recorded step whose message nobody sent.
const WasSent = "the message was sent"

type receiver[S any, M comparable] func(*S, *Step, M)

func (r receiver[S, M]) compile(about About, rules []Rule[S]) (Move[S], error) {
	do, err := checked(about.Name, r, rules)
	if err != nil {
		return Move[S]{}, err
	}
	net, err := locate[S, M]()
	if err != nil {
		return Move[S]{}, err
	}
	return Move[S]{
		About:  about,
		Expand: func(from *S, out *Successors[S]) { net.deliverAll(from, out, do) },
		Describe: func(from *S, index int) Description {
			return describeReceipt(about, net.message(from, delivery(index)), net.flight(from)[delivery(index).slot()])
		},
		Identity: func(from *S, index int) uint64 { return net.identity(from, delivery(index)) },
		take: func(s *S, t *Step, param reflect.Value) {
			message := param.Addr().Interface().(*M)
			if t.Need(WasSent, t.sent.has(net.shape, bytesOf(message))) {
				do(s, t, *message)
			}
		},
		loss: &loss[S]{about.Param, net.lose},
	}, nil
}

// delivery is one way to receive a message: its slot, its watermark, and whether a copy stays behind.
type delivery int

const (
	slotMask   delivery = 1<<6 - 1
	leavesCopy delivery = 1 << 6
	levelShift          = 7
)

func (d delivery) slot() int     { return int(d & slotMask) }
func (d delivery) level() uint64 { return uint64(d >> levelShift) }

// wire reaches the network of M inside any state of type S.
type wire[S any, M comparable] struct {
	shape         *shape
	items, length uintptr
	faults        []place // none or one
}

func locate[S any, M comparable]() (*wire[S, M], error) {
	state, message := reflect.TypeFor[S](), reflect.TypeFor[M]()
	networks := find(state, reflect.TypeFor[carrier[M]]())
	if len(networks) != 1 {
		return nil, fmt.Errorf("%v must have one model.Network of %v, outside any array; it has %d", state, message, len(networks))
	}
	faults := find(state, reflect.TypeFor[Faults]())
	if len(faults) > 1 {
		return nil, fmt.Errorf("%v may have one model.Faults; it has %d", state, len(faults))
	}
	flight, _ := networks[0].typ.FieldByName("flight")
	items, _ := flight.Type.FieldByName("items")
	length, _ := flight.Type.FieldByName("length")
	shape, err := shapeFor(message)
	return &wire[S, M]{shape, networks[0].offset + items.Offset, networks[0].offset + length.Offset, faults}, err
}

func (w *wire[S, M]) flight(s *S) []M {
	return unsafe.Slice(fieldAt[M](s, w.items), *fieldAt[uint8](s, w.length))
}

func (w *wire[S, M]) remove(s *S, slot int) {
	*fieldAt[uint8](s, w.length) = uint8(len(slices.Delete(w.flight(s), slot, slot+1)))
}

func (w *wire[S, M]) budgets(s *S) *Faults {
	if len(w.faults) == 0 {
		return &noFaults
	}
	return fieldAt[Faults](s, w.faults[0].offset)
}

var noFaults Faults

func (w *wire[S, M]) message(from *S, d delivery) M {
	message := w.flight(from)[d.slot()]
	w.shape.setLevel(bytesOf(&message), d.level())
	return message
}

func (w *wire[S, M]) identity(from *S, d delivery) uint64 {
	var buffer [64]byte
	return xxh3.Hash(w.shape.appendSubject(buffer[:0], bytesOf(&w.flight(from)[d.slot()]))) + d.level()
}

func (w *wire[S, M]) deliverAll(from *S, out *Successors[S], do func(*S, *Step, M)) {
	flight, duplicates := w.flight(from), w.budgets(from).Duplicates
	for slot := range flight {
		top := delivery(w.shape.level(bytesOf(&flight[slot])))
		for level := range top + 1 {
			d := delivery(slot) | level<<levelShift
			if duplicates != Unlimited {
				next := out.draft(from)
				if level == top { // the higher ones are still on their way
					w.remove(next, slot)
				}
				do(next, &out.step, w.message(from, d))
				out.settle(int(d))
			}
			if duplicates == Unlimited || duplicates > 0 && level == top {
				next := out.draft(from)
				w.budgets(next).Duplicates.Spend(&out.step)
				do(next, &out.step, w.message(from, d))
				out.settle(int(d | leavesCopy))
			}
		}
	}
}

// loss makes the move that loses messages of one type. Several actions may receive that type.
type loss[S any] struct {
	message reflect.Type
	move    func() Move[S]
}

func (w *wire[S, M]) lose() Move[S] {
	about := About{Name: "Lose " + reflect.TypeFor[M]().Name(), Role: "network", Environment: true}
	return Move[S]{
		About: about,
		Expand: func(from *S, out *Successors[S]) {
			if w.budgets(from).Losses == 0 {
				return
			}
			for slot := range w.flight(from) {
				next := out.draft(from)
				w.budgets(next).Losses.Spend(&out.step)
				w.remove(next, slot)
				out.settle(slot)
			}
		},
		Describe: func(from *S, slot int) Description {
			return describeReceipt(about, w.flight(from)[slot], w.flight(from)[slot])
		},
		Optional: true,
	}
}
