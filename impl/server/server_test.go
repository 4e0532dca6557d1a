package server_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/client"
	"github.com/handoff-protocols/handoff/impl/executor"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/server"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// embedded is a cluster inside the test, with an administrator.
type embedded struct {
	testing.TB
	*server.Cluster
	admin *client.Client
	ctx   context.Context
}

var small = folder.Shape{Masters: 1, Groups: 2, GroupSize: 1, Shards: 4}

func start(t testing.TB, path string, shape folder.Shape, options server.Options) *embedded {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	e := &embedded{TB: t, ctx: ctx}
	var err error
	e.Cluster, err = server.StartCluster(path, shape, options)
	e.check(err)
	t.Cleanup(func() { cancel(); e.check(e.Stop()) })
	e.admin = e.connect(folder.Admin)
	e.await(func(status api.Status) bool { return status.Serving })
	return e
}

func (e *embedded) connect(credential string) *client.Client {
	c, err := client.Open(e.Folder.Path, credential)
	e.check(err)
	e.Cleanup(func() { c.Close() })
	return c
}

func (e *embedded) await(wanted func(api.Status) bool) api.Status {
	e.Helper()
	status, err := e.admin.WaitFor(e.ctx, wanted)
	e.check(err)
	return status
}

func (e *embedded) table(name string) client.Table {
	e.check(e.admin.CreateTable(e.ctx, name))
	return e.admin.Table(name)
}

func (e *embedded) keys(table client.Table, prefix string) (keys []string) {
	for key, err := range table.Keys(e.ctx, prefix) {
		e.check(err)
		keys = append(keys, key)
	}
	return keys
}

func (e *embedded) check(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func TestOperationsAndTheirLimits(t *testing.T) {
	e := start(t, t.TempDir(), small, server.Options{})
	ctx, a, ab := e.ctx, e.table("a"), e.table("ab")
	largest := bytes.Repeat([]byte{0xff}, api.MaxValue)
	get := func(table client.Table, key string, want []byte) error {
		got, err := table.Get(ctx, key)
		if err == nil && !bytes.Equal(got, want) {
			return fmt.Errorf("got %.20q", got)
		}
		return err
	}
	cancelled, cancel := context.WithCancel(ctx)
	cancel()
	for i, step := range []struct{ got, want error }{
		{a.Put(ctx, "bk", nil), nil},
		{get(a, "bk", nil), nil},
		{get(ab, "k", nil), api.ErrNotFound},
		{a.Create(ctx, "bk", nil), api.ErrExists},
		{a.CompareAndSet(ctx, "absent", nil, nil), api.ErrMismatch},
		{a.CompareAndSet(ctx, "bk", nil, largest), nil},
		{a.CompareAndSet(ctx, "bk", largest, largest), nil},
		{a.Append(ctx, "bk", []byte("x")), api.ErrLimit},
		{a.Put(ctx, "bk", append(largest, 0)), api.ErrLimit},
		{get(a, "bk", largest), nil},
		{a.Put(ctx, "\x00retry/epoch\xff", []byte("mine")), nil},
		{get(a, "\x00retry/epoch\xff", []byte("mine")), nil},
		{a.Put(ctx, strings.Repeat("k", api.MaxKey), nil), nil},
		{a.Put(ctx, strings.Repeat("k", api.MaxKey+1), nil), api.ErrLimit},
		{a.Put(ctx, "", nil), api.ErrInvalid},
		{a.Delete(ctx, "bk"), nil},
		{a.Delete(ctx, "bk"), nil},
		{get(a, "bk", nil), api.ErrNotFound},
		{a.Put(cancelled, "bk", nil), context.Canceled},
		{e.admin.Table("b").Put(ctx, "k", nil), api.ErrNoTable},
		{e.admin.CreateTable(ctx, "a"), api.ErrExists},
		{e.admin.CreateTable(ctx, "a\n"), api.ErrInvalid},
		{e.admin.Close(), nil},
		{a.Put(ctx, "k", nil), client.ErrClosed},
	} {
		if !errors.Is(step.got, step.want) || step.got != nil && (!errors.Is(step.got, api.ErrNotApplied) || errors.Is(step.got, api.ErrUnknown)) {
			t.Errorf("step %d gave %v, want %v", i, step.got, step.want)
		}
	}
}

func TestKeysComeInOrderAcrossShardsAndPages(t *testing.T) {
	e := start(t, t.TempDir(), small, server.Options{})
	table, other := e.table("t"), e.table("u")
	var want []string
	var writes errgroup.Group
	for i := range 200 {
		key := fmt.Sprintf("k%03d", i)
		key += strings.Repeat("-", api.MaxKey-len(key))
		want = append(want, key)
		writes.Go(func() error { return table.Put(e.ctx, key, nil) })
	}
	e.check(errors.Join(writes.Wait(), other.Put(e.ctx, "k", nil)))
	if !slices.Equal(want, e.keys(table, "")) || !slices.Equal(want[100:], e.keys(table, "k1")) || len(e.keys(table, "l")) > 0 {
		t.Errorf("listed %d of %d keys, or in another order", len(e.keys(table, "")), len(want))
	}
}

func TestManyTasksRunOnceEach(t *testing.T) {
	var runs atomic.Int64
	count := executor.Func(func(context.Context, executor.Task) executor.Result { runs.Add(1); return executor.Result{} })
	e := start(t, t.TempDir(), small, server.Options{Executor: count, Slots: 4})
	var want, got []string
	for range 150 { // more than a page of them
		id, err := e.admin.Submit(e.ctx, api.TaskSpec{Command: "count", Args: []string{strings.Repeat("x", 8000)}})
		e.check(err)
		want = append(want, id)
	}
	for task, err := range e.admin.Tasks(e.ctx) {
		e.check(err)
		if task, err = e.admin.Wait(e.ctx, task.ID); task.Status == api.Finished {
			got = append(got, task.ID)
		}
		e.check(err)
	}
	if diff := cmp.Diff(want, got); diff != "" || runs.Load() != 150 {
		t.Errorf("%d runs; finished (-want +got):\n%s", runs.Load(), diff)
	}
	if _, err := e.admin.Submit(e.ctx, api.TaskSpec{Args: []string{strings.Repeat("x", 9000)}}); !errors.Is(err, api.ErrLimit) {
		t.Errorf("a task that is too large gave %v", err)
	}
}

func TestHealthReadinessAndMetrics(t *testing.T) {
	e := start(t, t.TempDir(), small, server.Options{HTTP: ":0"})
	e.check(e.table("t").Put(e.ctx, "k", nil))
	status := e.await(func(s api.Status) bool { return s.Members[1].State == api.Ready })
	fetch := func(path string) string {
		request, _ := http.NewRequestWithContext(e.ctx, http.MethodGet, "http://"+status.Members[1].HTTP+path, nil)
		request.Close = true
		response, err := http.DefaultClient.Do(request)
		e.check(err)
		defer response.Body.Close()
		text, _ := io.ReadAll(response.Body)
		return response.Status + " " + string(text)
	}
	if !folder.IsLoopback(status.Members[1].HTTP) || !strings.Contains(fetch("/metrics"), "\nhandoff_leader 1\n") || fetch("/readyz") != "200 OK ok\n" {
		t.Errorf("at %s: %s", status.Members[1].HTTP, fetch("/readyz"))
	}
	e.check(e.Members["m1"].Stop())
	for !strings.HasPrefix(fetch("/readyz"), "503") { // it is no longer registered
		time.Sleep(10 * time.Millisecond)
	}
	if got := fetch("/healthz"); got != "200 OK ok\n" {
		t.Errorf("got %q", got)
	}
}

func TestAJoinerThatNobodyAnswersStopsWithTheReason(t *testing.T) {
	f, err := folder.OpenLocal(t.TempDir(), small)
	if err != nil {
		t.Fatal(err)
	}
	node, err := server.Start(f, "n1", server.Options{JoinDeadline: 50 * time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := server.Start(f, "n1", server.Options{}); !errors.Is(err, folder.ErrRunning) {
		t.Errorf("a second start gave %v", err)
	}
	if err := node.Wait(); err == nil || !strings.Contains(err.Error(), "the masters did not say") {
		t.Errorf("got %v", err)
	}
}

func TestAMemberAsksTheMastersInItsFolderOnceThoseItKnewAreGone(t *testing.T) {
	e := start(t, t.TempDir(), small, server.Options{})
	e.check(e.admin.Drain(e.ctx, "g2"))
	e.await(func(s api.Status) bool {
		return !slices.ContainsFunc(s.Shards, func(shard api.ShardStatus) bool { return shard.Owner == "g2" || shard.Move != nil })
	})
	e.check(errors.Join(e.Members["n2"].Stop(), e.admin.Remove(e.ctx, "n2")))
	e.await(func(s api.Status) bool { return len(s.Members) == 2 })

	addresses, err := folder.FreeAddresses(1)
	e.check(err)
	m2 := api.Member{Name: "m2", Group: api.Masters, Address: addresses[0]}
	e.check(errors.Join(e.admin.Replace(e.ctx, "m1", m2), e.Folder.Edit(func(c *folder.Config) { c.Add(false, m2) })))
	for _, step := range [][2]string{{"m2", "m1"}, {"n2", "n2"}} {
		started, removed := step[0], step[1]
		member, err := server.Start(e.Folder, started, server.Options{})
		e.check(err)
		e.Members[started] = member
		leaving := e.Members[removed]
		defer context.AfterFunc(e.ctx, func() { _ = leaving.Stop() })()
		if err := leaving.Wait(); !errors.Is(err, server.ErrRemoved) {
			t.Fatalf("%s ended with %v", removed, err)
		}
	}
}

// BenchmarkPut shows what recording costs, on one group of three with 64 clients and 256-byte values.
func BenchmarkPut(b *testing.B) {
	for _, record := range []bool{false, true} {
		b.Run(fmt.Sprint("record=", record), func(b *testing.B) {
			e := start(b, b.TempDir(), folder.Shape{Groups: 1, Record: record}, server.Options{})
			table, value := e.table("t"), bytes.Repeat([]byte("v"), 256)
			var next atomic.Int64
			var writers errgroup.Group
			b.ResetTimer()
			for range 64 {
				writers.Go(func() (err error) {
					for n := next.Add(1); n <= int64(b.N) && err == nil; n = next.Add(1) {
						err = table.Put(e.ctx, fmt.Sprint(n%10_000), value)
					}
					return err
				})
			}
			e.check(writers.Wait())
			b.StopTimer()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "puts/s")
			b.ReportMetric(float64(sizeOf(e.Folder.HistoryPath()))/float64(b.N), "history-B/put")
		})
	}
}

func sizeOf(folder string) (size int64) {
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if info, err := file.Info(); err == nil {
			size += info.Size()
		}
	}
	return size
}
