package torture

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// moment is how long a test waits to see that nothing happens. Too short a wait fails no test.
const moment = 50 * time.Millisecond

func check(t *testing.T, err error) {
	if t.Helper(); err != nil {
		t.Fatal(err)
	}
}

// proxied returns a network in which b listens.
func proxied(t *testing.T) (*network, net.Listener) {
	n, err := newNetwork()
	check(t, err)
	t.Cleanup(n.close)
	b, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { b.Close() })
	n.learn("b", b.Addr().String())
	return n, b
}

func connect(t *testing.T, n *network, listener net.Listener) (a, b net.Conn) {
	a, err := Dial(n.address(), "a")(t.Context(), "b", "")
	check(t, err)
	b, err = listener.Accept()
	check(t, err)
	t.Cleanup(func() { a.Close(); b.Close() })
	return a, b
}

func TestAnObstacleHoldsOneDirectionAndItsEnd(t *testing.T) {
	n, listener := proxied(t)
	a, b := connect(t, n, listener)
	lift := n.obstruct(func(f flow) bool { sender, _ := f.ends(); return sender == "b" }, 0)
	_, err := io.WriteString(a, "?")
	check(t, err)
	_, err = b.Read(make([]byte, 1))
	check(t, err)
	_, err = io.WriteString(b, "late")
	check(t, errors.Join(err, b.Close(), a.SetReadDeadline(time.Now().Add(moment))))
	if size, err := a.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatalf("%d bytes and %v came through", size, err)
	}
	lift()
	check(t, a.SetReadDeadline(time.Time{}))
	if got, err := io.ReadAll(a); string(got) != "late" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestOnlyADeadMemberWithinReachIsRefused(t *testing.T) {
	n, listener := proxied(t)
	check(t, listener.Close())
	dial := Dial(n.address(), "a")
	for _, name := range []string{"b", "nobody"} {
		if _, err := dial(t.Context(), name, ""); !errors.Is(err, syscall.ECONNREFUSED) {
			t.Errorf("dialing %s gave %v", name, err)
		}
	}
	defer n.obstruct(func(f flow) bool { return f.back }, 0)()
	ctx, cancel := context.WithTimeout(t.Context(), moment)
	defer cancel()
	if _, err := dial(ctx, "b", ""); err == nil || errors.Is(err, syscall.ECONNREFUSED) {
		t.Errorf("dialing across a partition gave %v", err)
	}
}

func TestAResetDropsWhatIsHeld(t *testing.T) {
	n, listener := proxied(t)
	a, b := connect(t, n, listener)
	all := func(flow) bool { return true }
	lift := n.obstruct(all, 0)
	_, err := io.WriteString(a, "lost")
	check(t, err)
	n.reset(all)
	lift()
	for _, end := range []net.Conn{a, b} {
		if got, _ := io.ReadAll(end); len(got) > 0 {
			t.Errorf("got %q", got)
		}
	}
}
