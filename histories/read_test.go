package histories_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"

	"github.com/handoff-protocols/handoff/histories"
)

func read(t testing.TB, text string) (*histories.History, error) {
	return histories.ReadStream(t.Context(), "f", strings.NewReader(text), histories.ReadOptions{})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// forms holds one history in each form that users bring.
func forms(t testing.TB) map[string]string {
	texts := map[string]string{}
	for _, path := range must(filepath.Glob("testdata/forms/*")) {
		texts[filepath.Base(path)] = string(must(os.ReadFile(path)))
	}
	if len(texts) == 0 {
		t.Fatal("no forms")
	}
	return texts
}

var inEveryForm = []histories.Operation{
	{Process: "0", F: "write", Input: "[7 1]", Output: "[7 1]", Outcome: histories.OK, Call: 0, Return: 3},
	{Process: "1", F: "cas", Input: "[7 [1 2]]", Outcome: histories.Info, Call: 1, Return: 4},
	{Process: "0", F: "read", Input: "[7 nil]", Outcome: histories.Fail, Call: 5, Return: 6},
	{Process: "2", F: "read", Input: "[7 nil]", Output: "[7 2]", Outcome: histories.OK, Call: 7, Return: 8},
	{Process: "0", F: "write", Input: "[8 -3]", Outcome: histories.Info, Call: 9},
}

func compressed[W io.WriteCloser](open func(io.Writer) W) func(string) string {
	return func(text string) string {
		var packed bytes.Buffer
		w := open(&packed)
		must(io.WriteString(w, text))
		must(0, w.Close())
		return packed.String()
	}
}

func crlf(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }

func utf16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		return must(unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(crlf(text)))
	}
}

var gzipped = compressed(gzip.NewWriter)

var resavings = map[string]func(string) string{
	"as it is":         func(text string) string { return text },
	"CRLF":             crlf,
	"CR":               func(text string) string { return strings.ReplaceAll(text, "\n", "\r") },
	"byte-order mark":  func(text string) string { return "\ufeff" + text },
	"UTF-16LE":         utf16(unicode.LittleEndian),
	"UTF-16BE":         utf16(unicode.BigEndian),
	"blank lines":      func(text string) string { return "\n \n" + strings.ReplaceAll(text, "\n", "\n\n") },
	"comments":         func(text string) string { return "; one\n# two\n// three\n" + text + "; the end" },
	"no final newline": strings.TrimSpace,
	"past one buffer":  func(text string) string { return strings.Repeat("\n", 64<<10-100) + text },
	"gzip":             gzipped,
	"gzip of UTF-16":   func(text string) string { return gzipped(utf16(unicode.LittleEndian)(text)) },
	"zstd":             compressed(func(w io.Writer) *zstd.Encoder { return must(zstd.NewWriter(w)) }),
}

func TestEveryFormHoweverSaved(t *testing.T) {
	for name, text := range forms(t) {
		for how, resave := range resavings {
			stream := iotest.HalfReader(strings.NewReader(resave(text)))
			got, err := histories.ReadStream(t.Context(), name, stream, histories.ReadOptions{})
			if err != nil {
				t.Errorf("%s, %s: %v", name, how, err)
			} else if diff := cmp.Diff(inEveryForm, got.Operations, cmpopts.IgnoreFields(histories.Operation{}, "At", "EndLine")); diff != "" {
				t.Errorf("%s, %s (-want +got):\n%s", name, how, diff)
			}
		}
	}
}

func TestColouredLog(t *testing.T) {
	log := forms(t)["console.log"]
	coloured := strings.NewReplacer("\n", "\x1b[0m\n", "jepsen.util", "\x1b[32mjepsen.util\x1b[0m").Replace(log)
	if diff := cmp.Diff(must(read(t, log)), must(read(t, coloured))); diff != "" {
		t.Error(diff)
	}
}

// A buffer may end at any byte of an event.
func TestEventsAcrossBuffers(t *testing.T) {
	for name, text := range forms(t) {
		split := strings.Index(text, "invoke")
		split += strings.Index(text[split:], "\n")
		first, rest := text[:split], text[split+1:]
		want := must(read(t, text)).Operations
		for cut := range len(rest) {
			got, err := read(t, first+strings.Repeat(" ", 64<<10-len(first)-cut)+"\n"+rest)
			if err != nil || !cmp.Equal(want, got.Operations) {
				t.Fatalf("%s, cut at %d: %v", name, cut, err)
			}
		}
	}
}

func TestLines(t *testing.T) {
	for name, want := range map[string][2]int{"vector.edn": {21, 22}, "array.json": {15, 16}, "console.log": {11, 12}, "history.txt": {9, 10}} {
		op := must(read(t, forms(t)[name])).Operations[3]
		if got := [2]int{op.At.Line, op.EndLine}; got != want {
			t.Errorf("%s: the last read is on lines %v, want %v", name, got, want)
		}
	}
}

const (
	invoke = "{:process 0 :type :invoke :f :read}\n"
	header = `{"handoff":1,"recorder":"test","clock":"c"}` + "\n"
)

func TestDamage(t *testing.T) {
	for text, want := range map[string]string{
		invoke + "{:process 0 :type :ok :f :read\n" + invoke:               "f:2: the operation has no closing } (seen on line 3)",
		invoke + "{:process 0 :type :ok :f :read :value [1}":               `f:2: unexpected '}'`,
		invoke + "{:process 0 :type :ok :f :read :value}":                  `f:2: unexpected '}'`,
		invoke + "{:process 0 :type :ok :f :re":                            "f:2: the file ends inside this event",
		invoke + "ess 0 :type :ok}":                                        "f:2: expected an operation",
		invoke + "{:process 0 :type :ok :f :read :value 1 2}":              "f:2: expected the name of a field",
		invoke + "{:process 0 :type :ok :f :read :value 1 :value 2}":       "f:2: the field :value appears twice",
		invoke + `{:process 0 :type :ok :f :read :value "\q"}`:             `f:2: a string has the invalid escape \q`,
		invoke + "{:process 0 :type :ok :f :read :value {1}}":              "f:2: a map has a key without a value",
		invoke + "{:process 1 :type :ok :f :read}":                         "f:2: process 1 completes an operation that it did not invoke",
		invoke + "{:process 0 :type :ok :f :write}":                        "f:2: process 0 completes write, but invoked read on line 1",
		invoke + "{:process 0 :type :ok :f :read :key 1}":                  "f:2: process 0 completes on key 1",
		invoke + "{:process 0 :type :okay :f :read}":                       "f:2: the type is \"okay\"",
		invoke + "{:type :ok :f :read}":                                    "f:2: an operation needs the fields type, process and f",
		invoke + invoke:                                                    "f:2: process 0 invokes again",
		"[" + invoke:                                                       "f:2: the file ends before the closing ]",
		"[" + invoke + "]" + invoke:                                        "f:2: text follows the closing ]",
		"[\n" + `{"process":0,"type" "ok"}]`:                               "f:2: invalid character",
		`{"process":0,"type":"invoke","f":"read"}` + "\n" + `{"process":0`: "f:2: the file ends inside this event",
		"0\t:invoke\t:read\tnil\n0\t:ok\n":                                 "f:2: an operation needs four columns",
		"0\t:invoke\t:cas\t[1 2\n":                                         "f:1: the value is incomplete",
		"INFO  jepsen.util - 0\t:invo\t:read\tnil\n":                       "f:1: the type is \"invo\"",
		"starting\nINFO  jepsen.util - 0\t:invoke\t:re":                    "f:2: an operation needs four columns",
		"name,age\nAda,36\n":                                               "f:1: this is not a history",
		`{"handoff":2,"recorder":{"new":1}}`:                               "f:1: the format is version 2: this program reads up to version 1",
		`{"handoff":"x"}`:                                                  `f:1: "x" is not a format version`,
		header + header:                                                    "f:2: this is no operation or step",
		header + `{"type":"inv` + "\n" + `{"lost":"x"}`:                    "f:2: invalid character",
		header + `{"type":"invoke","process":0,"f":"get"}`:                 "f:2: an operation needs the field time",
		header + `{"node":"n","seq":1}`:                                    "f:2: a protocol step needs",
		header + `{"node":"n","seq":-1}`:                                   "f:2: expected a whole number",
		gzipped(strings.Repeat(";\n", 99) + invoke)[:30]:                   "the compressed file is cut short",
	} {
		_, err := read(t, text)
		if _, placed := errors.AsType[*histories.Error](err); !placed || !strings.Contains(err.Error(), want) {
			t.Errorf("%q\n got: %v\nwant: %s", text, err, want)
		}
	}
}

// endless repeats one byte, and counts how many were read.
type endless struct {
	fill  byte
	count int
}

func (e *endless) Read(p []byte) (int, error) {
	e.count += copy(p, bytes.Repeat([]byte{e.fill}, len(p)))
	return len(p), nil
}

func TestLimitsRefuseWithoutReadingOn(t *testing.T) {
	for _, c := range []struct {
		start string
		fill  byte
		want  string
	}{
		{"{:value ", '[', "nest more than 256 deep"},
		{"{:error ", '{', "nest more than 256 deep"},
		{`{"value":`, '[', "nest more than 256 deep"},
		{`{"error":`, '[', "nest more than 256 deep"},
		{"0\t:invoke\t:write\t", '[', "larger than 16 MiB"},
		{`{:value "`, 'x', "larger than 16 MiB"},
		{`{"value":"`, 'x', "larger than 16 MiB"},
		{"", 0, "larger than 16 MiB"},
	} {
		rest := &endless{fill: c.fill}
		_, err := histories.ReadStream(t.Context(), "f", io.MultiReader(strings.NewReader(c.start), rest), histories.ReadOptions{})
		if err == nil || !strings.Contains(err.Error(), c.want) || rest.count > histories.MaxEventSize+1<<20 {
			t.Errorf("%s%c...: %v, after %d bytes", c.start, c.fill, err, rest.count)
		}
	}
	deep := strings.Repeat("[", 250) + strings.Repeat("]", 250)
	if _, err := read(t, `{:process 0 :type :invoke :f :write :value `+deep+` :error "`+strings.Repeat("x", 15<<20)+`"}`); err != nil {
		t.Errorf("below the limits: %v", err)
	}
}

func TestStoreFolder(t *testing.T) {
	folder, texts := t.TempDir(), forms(t)
	if _, err := histories.Read(t.Context(), folder, histories.ReadOptions{}); err == nil {
		t.Error("an empty folder was read")
	}
	must(0, os.WriteFile(filepath.Join(folder, "results.edn"), []byte("{:valid? true}"), 0o666))
	for _, file := range [][2]string{{"jepsen.log", texts["console.log"]}, {"history.txt", texts["history.txt"]}, {"HISTORY.EDN.GZ", gzipped(texts["lines.edn"])}} {
		path := filepath.Join(folder, file[0])
		must(0, os.WriteFile(path, []byte(file[1]), 0o666))
		if got := must(histories.Read(t.Context(), folder, histories.ReadOptions{})).Operations[0].At.File; got != path {
			t.Errorf("read %s, want %s", got, path)
		}
	}
}

func TestCancel(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := histories.ReadStream(ctx, "f", strings.NewReader(invoke), histories.ReadOptions{}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range forms(f) {
		f.Add(text)
	}
	f.Add(string(must(os.ReadFile("testdata/version1.jsonl"))))
	f.Fuzz(func(t *testing.T, text string) {
		history, err := read(t, text)
		if err != nil {
			return
		}
		for _, op := range history.Operations {
			if op.At.Line < 1 || op.Outcome != histories.Info && (op.Return <= op.Call || op.EndLine < op.At.Line) {
				t.Errorf("%+v", op)
			}
		}
	})
}
