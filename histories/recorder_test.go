package histories_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/handoff-protocols/handoff/histories"
)

func ticking(id string) histories.Option {
	now := int64(0)
	return histories.WithClock(histories.Clock{ID: id, Now: func() int64 { now += 10; return now }})
}

func step(action string, args ...histories.Arg) histories.Step {
	return histories.Step{Spec: "takeover", Instance: "s1", Action: action, Args: args}
}

var fence = step("Fence", histories.Text("group", "g\"1"), histories.Number("last", uint64(1<<64-1)), histories.Flag("again", true))

// recordSample uses every field of the format.
func recordSample(out io.Writer) error {
	r := histories.NewRecorder(out, histories.Header{Recorder: "sample", Model: "kv", Parameters: map[string]string{"seed": "7", "nodes": "2"}}, ticking("simulated"))
	put, cas := r.Invoke("put", "k", "é\n"), r.Invoke("cas", "k", []any{nil, 2})
	err := errors.Join(r.Node("a", 1).Record(step("Start")), r.Node("a", 1).Apply("g1", 5, fence, step("Drain")), r.Node("b", 3).Apply("g1", 5, fence, step("Drain")))
	put.Revision = 9
	put.OK(nil)
	cas.Done(nil, errors.New("https://user:secret@host timed out"))
	r.Invoke("get", "k", nil).Fail()
	r.Invoke("get", "k", nil).Done("é\n", nil)
	return errors.Join(err, r.Close())
}

func readSteps(t *testing.T, path string) (*histories.History, []histories.Step) {
	t.Helper()
	var steps []histories.Step
	history, err := histories.Read(t.Context(), path, histories.ReadOptions{Step: func(_ histories.Position, s histories.Step) { steps = append(steps, s) }})
	if err != nil {
		t.Fatal(err)
	}
	return history, steps
}

// The fixture never changes: every later release must open it, whole.
func TestVersion1(t *testing.T) {
	const path = "testdata/version1.jsonl"
	at := func(line int) histories.Position { return histories.Position{File: path, Line: line} }
	want := &histories.History{
		Header:  histories.Header{Recorder: "sample", Model: "kv", Parameters: map[string]string{"seed": "7", "nodes": "2"}},
		Version: 1,
		Steps:   3,
		Operations: []histories.Operation{
			{Process: "0", F: "put", Key: `"k"`, Input: `"é\n"`, Outcome: histories.OK, Revision: 9, Call: 0, Return: 2, At: at(2), EndLine: 9},
			{Process: "1", F: "cas", Key: `"k"`, Input: "[nil 2]", Outcome: histories.Info, Call: 1, Return: 3, At: at(3), EndLine: 10},
			{Process: "0", F: "get", Key: `"k"`, Outcome: histories.Fail, Call: 4, Return: 5, At: at(11), EndLine: 12},
			{Process: "0", F: "get", Key: `"k"`, Output: `"é\n"`, Outcome: histories.OK, Call: 6, Return: 7, At: at(13), EndLine: 14},
		},
	}
	got, steps := readSteps(t, path)
	if diff := cmp.Diff(want, got) + cmp.Diff([]histories.Step{step("Start"), fence, step("Drain")}, steps); diff != "" {
		t.Error(diff)
	}
}

func TestRecorderWritesTheSameBytes(t *testing.T) {
	var got bytes.Buffer
	must(0, recordSample(&got))
	if diff := cmp.Diff(string(must(os.ReadFile("testdata/version1.jsonl"))), got.String()); diff != "" {
		t.Error(diff)
	}
}

func TestACrashMayCutAnywhere(t *testing.T) {
	text := string(must(os.ReadFile("testdata/version1.jsonl")))
	for cut := strings.Index(text, "\n"); cut < len(text); cut++ {
		whole := text[cut] == '\n' || text[cut-1] == '\n'
		for _, padding := range []string{"", "\r\n", "\x00\x00"} {
			history, err := read(t, text[:cut]+padding)
			if err != nil {
				t.Fatalf("cut at %d, padded with %q: %v", cut, padding, err)
			}
			if torn := len(history.Notes) > 0; torn == whole && padding != "\x00\x00" {
				t.Fatalf("cut at %d: notes %q", cut, history.Notes)
			}
		}
	}
}

func TestSurvivesKill(t *testing.T) {
	if path := os.Getenv("RECORD_TO"); path != "" {
		r := must(histories.Create(path, histories.Header{}))
		r.Invoke("put", "k", 1).OK(nil)
		r.Invoke("put", "k", 2)
		must(0, must(os.FindProcess(os.Getpid())).Kill())
		select {}
	}
	path := filepath.Join(t.TempDir(), "killed.jsonl")
	child := exec.Command(os.Args[0], "-test.run=^TestSurvivesKill$")
	child.Env = append(os.Environ(), "RECORD_TO="+path)
	if child.Run() == nil {
		t.Fatal("the child was not killed")
	}
	if got, _ := readSteps(t, path); len(got.Operations) != 2 || got.Operations[0].Outcome != histories.OK || got.Operations[1].Outcome != histories.Info {
		t.Errorf("got %+v", got.Operations)
	}
}

func TestConcurrentUse(t *testing.T) {
	var out bytes.Buffer
	r := histories.NewRecorder(&out, histories.Header{})
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			for i := range 200 {
				call := r.Invoke("put", "k", i)
				call.Done(nil, r.Node("n", 1).Record(step("Write")))
			}
		})
	}
	clients.Wait()
	if got := must(read(t, out.String())); len(got.Operations) != 1600 || got.Steps != 1600 || got.Gaps != nil {
		t.Errorf("%d operations, %d steps, gaps %q", len(got.Operations), got.Steps, got.Gaps)
	}
}

func TestAnEventThatCannotBeRecordedLeavesAGap(t *testing.T) {
	for name, spoil := range map[string]func(*histories.Recorder){
		"no JSON":           func(r *histories.Recorder) { r.Invoke("put", "k", func() {}) },
		"value is not text": func(r *histories.Recorder) { r.Invoke("get", "k", nil).OK("\xff") },
		"key is not text":   func(r *histories.Recorder) { r.Invoke("get", "\xff", nil) },
		"too large":         func(r *histories.Recorder) { r.Invoke("put", "k", strings.Repeat("x", histories.MaxEventSize)) },
		"ended twice":       func(r *histories.Recorder) { call := r.Invoke("get", "k", nil); call.Info(); call.OK(1) },
	} {
		var out bytes.Buffer
		r := histories.NewRecorder(&out, histories.Header{})
		spoil(r)
		r.Invoke("get", "k", nil).OK(1)
		if got := must(read(t, out.String())); r.Close() == nil || len(got.Gaps) != 1 {
			t.Errorf("%s: no error, or the gaps are %q", name, got.Gaps)
		}
	}
}

func TestFolderMergesByCausality(t *testing.T) {
	folder := t.TempDir()
	join := func(name string) *histories.Recorder {
		r := must(histories.Join(folder, name, histories.Header{Recorder: name}))
		t.Cleanup(func() { must(0, r.Close()) })
		return r
	}
	z, a := join("z"), join("a")
	must(0, z.Node("z", 1).Record(step("1"), step("2")))
	must(0, z.Node("z", 1).Apply("g", 1, step("3")))
	a.Observe(z.Lamport())
	must(0, a.Node("a", 1).Apply("g", 1, step("3"), step("4"))) // z crashed within the entry
	for range 2000 {                                            // so that a's last step is far from the end of its file
		a.Invoke("get", "k", nil).Fail()
	}
	restarted := join("z")
	must(0, restarted.Node("z", 2).Record(step("5")))
	must(0, restarted.Node("z", 2).Apply("g", 1, step("3"), step("4")))
	must(0, os.WriteFile(filepath.Join(folder, "crashed-at-birth.jsonl"), nil, 0o666))
	must(0, os.WriteFile(filepath.Join(folder, "node.log"), []byte("started\n"), 0o666))

	history, got := readSteps(t, folder)
	if diff := cmp.Diff([]histories.Step{step("1"), step("2"), step("3"), step("4"), step("5")}, got); diff != "" || history.Gaps != nil {
		t.Error(diff, history.Gaps)
	}
	must(0, os.WriteFile(filepath.Join(folder, "headless.jsonl"), []byte(`{"node":"n"}`), 0o666))
	if _, err := histories.Read(t.Context(), folder, histories.ReadOptions{}); err == nil {
		t.Error("a file without a header was passed over")
	}
}

func TestGaps(t *testing.T) {
	line := func(node string, seq, index int, action string) string {
		return fmt.Sprintf(`{"node":%q,"incarnation":1,"seq":%d,"lamport":1,"group":"g","index":%d,"spec":"s","instance":"i","action":%q}`+"\n", node, seq, index, action)
	}
	for text, want := range map[string]string{
		line("a", 2, 1, "A"):                        "f:2: node a, incarnation 1, has step 2 where step 1 is due",
		line("a", 1, 1, "A") + line("a", 3, 2, "B"): "f:3: node a, incarnation 1, has step 3 where step 2 is due",
		line("a", 1, 1, "A") + line("b", 1, 1, "B"): "f:3: entry 1 of group g has another step here than on an earlier replica",
		line("a", 1, 2, "A") + line("b", 1, 1, "B"): "f:3: entry 1 of group g first appears after later entries",
	} {
		if diff := cmp.Diff([]string{want}, must(read(t, header+text)).Gaps); diff != "" {
			t.Error(diff)
		}
	}
}

func BenchmarkReadSteps(b *testing.B) {
	const steps = 100_000
	var out bytes.Buffer
	node := histories.NewRecorder(&out, histories.Header{}).Node("n1", 1)
	for i := range uint64(steps) {
		must(0, node.Apply("g1", i, step("Write", histories.Text("group", "g1"), histories.Number("number", i))))
	}
	b.SetBytes(int64(out.Len()))
	for b.Loop() {
		must(histories.ReadStream(b.Context(), "f", bytes.NewReader(out.Bytes()), histories.ReadOptions{}))
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*steps), "ns/step")
}
