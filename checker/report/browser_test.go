//go:build unix

package report_test

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/handoff-protocols/handoff/checker"
	"github.com/handoff-protocols/handoff/checker/report"
)

// browser is a headless Chromium with one tab, driven by the DevTools protocol over a pipe. The
// five calls needed here do not justify a driver in the go.mod that users inherit.
type browser struct {
	*testing.T
	requests *os.File
	replies  *bufio.Reader
	session  string
	id       int
	// faults are the pages' uncaught exceptions, and whatever the browser refused to load.
	faults []string
}

type params map[string]any

func startBrowser(t *testing.T) *browser {
	program, err := exec.LookPath(cmp.Or(os.Getenv("HANDOFF_CHROMIUM"), "chromium"))
	if err != nil && os.Getenv("HANDOFF_CHROMIUM") == "" {
		t.Skip("install chromium, or set HANDOFF_CHROMIUM")
	}
	b := &browser{T: t}
	b.check(err)
	theirRequests, requests, err := os.Pipe()
	b.check(err)
	replies, theirReplies, err := os.Pipe()
	b.check(err)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	cmd := exec.CommandContext(ctx, program, browserFlags(t)...)
	cmd.ExtraFiles = []*os.File{theirRequests, theirReplies}
	b.check(cmp.Or(cmd.Start(), theirRequests.Close(), theirReplies.Close()))
	t.Cleanup(func() {
		requests.Close() // which ends the browser
		_ = cmd.Wait()
		cancel()
		replies.Close()
	})
	b.requests, b.replies = requests, bufio.NewReader(replies)

	tab := call[struct{ TargetID string }](b, "Target.createTarget", params{"url": "about:blank"})
	b.session = call[struct{ SessionID string }](b, "Target.attachToTarget", params{"targetId": tab.TargetID, "flatten": true}).SessionID
	for _, domain := range []string{"Page", "Runtime", "Log"} {
		call[struct{}](b, domain+".enable", params{})
	}
	return b
}

func browserFlags(t *testing.T) []string {
	profile, err := os.MkdirTemp("", "chromium") //nolint:usetesting // t.TempDir fails the test if a helper process still writes there
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(profile) })
	flags := []string{
		"--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
		"--remote-debugging-pipe", "--window-size=1300,900", "--user-data-dir=" + profile,
	}
	if os.Geteuid() == 0 { // Chromium will not start as root otherwise
		flags = append(flags, "--no-sandbox")
	}
	return flags
}

func (b *browser) check(err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

type reply struct {
	ID                    int
	Method                string
	Params, Result, Error json.RawMessage
}

// await reads until a reply or an event is the wanted one.
func (b *browser) await(wanted func(reply) bool) reply {
	for {
		var r reply
		text, err := b.replies.ReadBytes(0)
		b.check(err)
		b.check(json.Unmarshal(text[:len(text)-1], &r))
		if r.Method == "Runtime.exceptionThrown" || r.Method == "Log.entryAdded" {
			b.faults = append(b.faults, string(r.Params))
		}
		if wanted(r) {
			return r
		}
	}
}

func (b *browser) send(method string, p params) {
	b.id++
	request := params{"id": b.id, "method": method, "params": p}
	if b.session != "" {
		request["sessionId"] = b.session
	}
	text, err := json.Marshal(request)
	b.check(err)
	_, err = b.requests.Write(append(text, 0))
	b.check(err)
}

func call[T any](b *browser, method string, p params) (result T) {
	b.send(method, p)
	r := b.await(func(r reply) bool { return r.ID == b.id })
	if r.Error != nil {
		b.Fatalf("%s: %s", method, r.Error)
	}
	b.check(json.Unmarshal(r.Result, &result))
	return result
}

// open shows the page of some results.
func (b *browser) open(title string, results ...checker.Result) {
	file, err := os.Create(filepath.Join(b.TempDir(), "report.html"))
	b.check(err)
	b.check(cmp.Or(report.Page(file, title, results...), file.Close()))
	b.send("Page.navigate", params{"url": "file://" + file.Name()})
	b.await(func(r reply) bool { return r.Method == "Page.loadEventFired" })
}

func (b *browser) press(keys ...string) {
	for _, key := range keys {
		call[struct{}](b, "Input.dispatchKeyEvent", params{"type": "keyDown", "key": key})
		call[struct{}](b, "Input.dispatchKeyEvent", params{"type": "keyUp", "key": key})
	}
}

func evaluate[T any](b *browser, expression string) T {
	return call[struct{ Result struct{ Value T } }](b, "Runtime.evaluate", params{"expression": expression, "returnByValue": true}).Result.Value
}

// visible returns the text of each element that matches a selector and is shown.
func (b *browser) visible(selector string) []string {
	return evaluate[[]string](b, `[...document.querySelectorAll("`+selector+`")].filter(e => e.checkVisibility()).map(e => e.textContent.trim())`)
}
