package replay_test

import (
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/replay"
	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/model/sequential"
)

// edn expands "f input > output; ..." into operations that follow one another, two lines each.
func edn(script string) string {
	var b strings.Builder
	for call := range strings.SplitSeq(script, "; ") {
		f, values, _ := strings.Cut(call, " ")
		input, output, differ := strings.Cut(values, " > ")
		if !differ {
			output = input
		}
		fmt.Fprintf(&b, "{:process 0 :type :invoke :f :%s :value %s}\n{:process 0 :type :ok :f :%s :value %s}\n", f, input, f, output)
	}
	return b.String()
}

func expect(t *testing.T, got checker.Result, want string) {
	t.Helper()
	if summary := fmt.Sprintf("%s %s/%d: %s", got.Verdict, got.Model, got.Keys, got.Reason); !strings.HasPrefix(summary, want) {
		t.Errorf("\n got: %s\nwant: %s", summary, want)
	}
}

func TestModelsAndKeys(t *testing.T) {
	keyed, plain := replay.Options{Keyed: new(true)}, replay.Options{Keyed: new(false)}
	for _, c := range []struct {
		script, want string
		options      replay.Options
	}{
		{script: "read nil; write 1; cas [1 2]; cas [1 3] > false; read nil > 2", want: "ok register/1"},
		{script: "write 1; cas [2 3]", want: "violation register/1: cas from 2 to 3 by process 0 at f:3 succeeded, so the state was 2, but it could only have been 1."},
		{script: "write 1; cas [1 3] > false", want: "violation register/1: cas from 1 to 3 by process 0 at f:3 returned a refusal"},
		{script: `write 4; read nil > "4"`, want: "violation register/1"},
		{script: "cas [nil 1]", want: "ok register/1"},
		{script: "read nil > 0", want: "violation register/1"},
		{script: "read nil > 0", want: "ok register/1", options: replay.Options{Initial: "0"}},
		{script: "cas 1", want: "error /0: f:1: cas needs the value [from to], but has 1"},

		{script: `write [4 1]; cas [4 [1 2]]; read ["4" nil]; read [4 nil] > [4 2]`, want: "ok register/2"},
		{script: "write [4 1]; read [4 nil] > [4 2]", want: "violation register/1: key 4: read by"},
		{script: "read nil; write [4 1]; read nil > [4 1]", want: "ok register/1"},
		{script: "write [1 1]; write [2 2]; read nil > [1 1]", want: "error /0: f:1: every value is a pair: pass --keyed"},
		{script: "write [1 1]; write [2 2]; read nil > [1 1]", want: "ok register/2", options: keyed},
		{script: "write [1 1]; write [2 2]; read nil > [1 1]", want: "violation register/1", options: plain},
		{script: "read [4 nil]; write 1", want: "error /0: f:3: values here are [key value], but this one is 1"},
		{script: "read [4 nil] > 1", want: "error /0: f:2: values here are [key value]"},
		{script: "read [4 nil] > [5 nil]", want: "error /0: f:2: the operation completes on key 5"},
		{script: "write 1 :key 1; read nil :key 2", want: "ok register/2"},
		{script: "write 1 :key 1; read nil", want: "error /0: f:3: the operation has no key field"},

		{script: `get nil > ""; put "a"; append "b"; get nil > "ab"; delete nil; get nil`, want: "ok kv/1"},
		{script: `put "a"; append "b"; get nil > "a"`, want: `violation kv/1: get by process 0 at f:5 returned "a", but it could only have returned "ab".`},
		{script: `get nil; put 1; cas [1 2]; get nil > 2; delete nil; get nil`, want: "ok kv/1"},
		{script: `get nil > ""; put "a"; get nil > "a"`, want: "ok kv/1"},
		{script: `put ""; get nil`, want: `violation kv/1: get by process 0 at f:3 returned nil, but it could only have returned "".`},
		{script: `append "a"; get nil > 1`, want: "error /0: f:4: with append, the kv model holds strings"},

		{script: "acquire nil; release nil; acquire nil", want: "ok mutex/1"},
		{script: "acquire [1 nil]; acquire [2 nil]", want: "ok mutex/2"},
		{script: "acquire nil; acquire nil", want: "violation mutex/1"},
		{script: "release nil", want: "ok mutex/1", options: replay.Options{Initial: "held"}},

		{script: "txn [[:w :x 1] [:r :y nil]] > [[:w :x 1] [:r :y 0]]; txn [[:w :z 1]]", want: "ok multi-register/2", options: replay.Options{Initial: `{"y":0}`}},
		{script: "txn [[:w 1 1]]; txn [[:w 2 1] [:w 3 1]]; txn [[:w 3 2] [:w 1 2]]; txn [[:r 2 nil]]", want: "violation multi-register/1"},
		{script: "write [7 [[:w :x 1]]]; read [8 [[:r :x nil]]]", want: "ok multi-register/2"},
		{script: "txn [[:r :x nil]] > [[:r :y 1]]", want: "error /0: f:2: the transaction is not the one invoked on line 1"},

		{script: "read nil > {0 5}; transfer {:from 0}", want: "error /0: f:3: this is a bank history"},
		{script: "add 1; read nil > #{1}", want: "error /0: f:1: this is a set or counter history"},
		{script: "txn [[:r 1 nil]]; txn [[:append 1 2]]", want: "error /0: f:3: this is a list-append history"},
		{script: "get nil; read nil; write 1", want: `error /0: f:1: unknown operation "get": the register model has read, write, cas`},
		{script: "poke 1", want: `error /0: f:1: unknown operation "poke": no model has it`},
		{script: "read nil", want: `error /0: f:1: unknown operation "read": the mutex model`, options: replay.Options{Model: "mutex"}},
		{script: "read nil", want: `error /0: there is no model "queue"`, options: replay.Options{Model: "queue"}},
		{script: "read nil", want: "error /0: --initial: [1 is neither JSON nor EDN", options: replay.Options{Initial: "[1"}},
		{script: "take nil > 1; take nil > 2", want: "ok tickets/1", options: replay.Options{Models: []replay.Model{tickets}}},
		{script: "read nil", want: "error /0: f:1: several models fit these operations: pass --model", options: replay.Options{Models: []replay.Model{alsoReads}}},
	} {
		t.Run(c.script, func(t *testing.T) {
			expect(t, replay.Stream(t.Context(), "f", strings.NewReader(edn(c.script)), c.options).Result, c.want)
		})
	}
}

var alsoReads = replay.NewModel(sequential.Model[int, int, int]{Name: "other"}, nil, "read")

func TestNothingCheckedIsUnknown(t *testing.T) {
	for _, text := range []string{"", "[]", "{:process :nemesis :type :info :f :start}", "{:process 0 :type :invoke :f :write :value 1}", `{"handoff":1}`} {
		if got := replay.Stream(t.Context(), "f", strings.NewReader(text), replay.Options{}); got.Verdict != checker.Unknown {
			t.Errorf("%q: %s: %s", text, got.Verdict, got.Reason)
		}
	}
}

func TestAStalledStreamRunsOutOfTime(t *testing.T) {
	stream, writer := io.Pipe()
	defer writer.Close()
	got := replay.Stream(t.Context(), "f", stream, replay.Options{Limits: checker.Limits{Time: time.Millisecond}})
	expect(t, got.Result, "unknown /0: out of time: the limit is 1ms, while reading")
}

func TestFolderNeedsOneClockForEachKey(t *testing.T) {
	for _, c := range []struct {
		clock, key string
		result     any
		want       string
	}{
		{"host", "k", 1, "ok kv/1"},
		{"host", "k", nil, "violation kv/1"},
		{"other", "k", 1, `unknown kv/0: key "k" was timed by several clocks`},
		{"other", "j", nil, "ok kv/2"},
	} {
		folder, now := t.TempDir(), int64(0)
		join := func(name, clock string) *histories.Recorder {
			r, err := histories.Join(folder, name, histories.Header{}, histories.WithClock(histories.Clock{ID: clock, Now: func() int64 { now++; return now }}))
			if err != nil {
				t.Fatal(err)
			}
			t.Cleanup(func() { r.Close() })
			return r
		}
		join("writer", "host").Invoke("put", "k", 1).OK(nil)
		join("reader", c.clock).Invoke("get", c.key, nil).OK(c.result)
		expect(t, replay.File(t.Context(), folder, replay.Options{}).Result, c.want)
	}
}
