package sequential_test

import (
	"fmt"
	"testing"

	"github.com/handoff-protocols/handoff/model/sequential"
)

func Example() {
	register := sequential.Register(0)
	state, _ := register.Apply(register.Initial, sequential.Write(1))
	state, output := register.Apply(state, sequential.CompareAndSet(2, 3))
	fmt.Println(state, output.Refused)
	// Output: 1 true
}

func ExampleKeyValue() {
	model := sequential.KeyValue()
	state := model.Initial
	for _, input := range []sequential.KeyValueInput{sequential.Append("a"), sequential.Put("b"), sequential.Append("c"), sequential.Get()} {
		var output string
		state, output = model.Apply(state, input)
		fmt.Printf("%v: %q\n", input, output)
	}
	// Output:
	// append "a": ""
	// put "b": ""
	// append "c": ""
	// get: "bc"
}

func ExampleMutex() {
	model := sequential.Mutex()
	fmt.Println(model.Apply(sequential.Held, sequential.Acquire))
	fmt.Println(model.Apply(sequential.Held, sequential.Release))
	// Output:
	// held a refusal
	// free
}

func ExampleMultiRegister() {
	model := sequential.MultiRegister(map[string]string{"x": "0"})
	transaction := sequential.Transaction{{Register: "x"}, {Register: "y"}, {Register: "y", Write: true, Value: "1"}, {Register: "y"}}
	fmt.Println(transaction)
	fmt.Println(model.Apply(model.Initial, transaction))
	// Output:
	// txn [read x, read y, write y 1, read y]
	// {x 0, y 1} [0, nil, 1]
}

func TestReadsKeepTheirBoundaries(t *testing.T) {
	if sequential.ReadsOf("a", "bc") == sequential.ReadsOf("ab", "c") || sequential.ReadsOf("") == sequential.ReadsOf() {
		t.Error("different reads are equal")
	}
}

// hintsAgree checks ReadOnly and Access against Apply, for every state, input and output.
func hintsAgree[S comparable, I any, O comparable](t *testing.T, model sequential.Model[S, I, O], states []S, inputs []I, outputs []O) {
	for _, state := range states {
		for _, input := range inputs {
			next, actual := model.Apply(state, input)
			if model.ReadOnly != nil && model.ReadOnly(input) && next != state {
				t.Errorf("%v changes %v", input, state)
			}
			if access, ok := model.Access(input, nil); ok {
				if left, _ := follow(access, state); left != next {
					t.Errorf("%v in doubt, in %v: %+v", input, state, access)
				}
			}
			for _, output := range outputs {
				access, ok := model.Access(input, &output)
				if left, legal := follow(access, state); ok && (legal != (output == actual) || legal && left != next) {
					t.Errorf("%v with %v, in %v: %+v", input, output, state, access)
				}
			}
		}
	}
}

func follow[S comparable](access sequential.Access[S], state S) (next S, legal bool) {
	if legal = !access.Needs || access.Needed == state; legal && access.Leaves {
		return access.Left, true
	}
	return state, legal
}

func TestHintsAgreeWithApply(t *testing.T) {
	hintsAgree(t, sequential.Register(0), []int{0, 1, 2},
		[]sequential.RegisterInput[int]{sequential.Read[int](), sequential.Write(1), sequential.CompareAndSet(1, 2)},
		[]sequential.RegisterOutput[int]{{}, {Value: 1}, {Refused: true}})
	hintsAgree(t, sequential.KeyValue(), []string{"", "a"},
		[]sequential.KeyValueInput{sequential.Get(), sequential.Put("a"), sequential.Append("b")}, []string{"", "a"})
	hintsAgree(t, sequential.Mutex(), []sequential.Lock{sequential.Free, sequential.Held},
		[]sequential.MutexInput{sequential.Acquire, sequential.Release}, []sequential.Refusal{false, true})
}
