package transport

import (
	"container/list"
	"net"
	"sync"
	"time"
)

// A lobby holds the accepted connections that carry no stream, before admission
// or after their stream has ended. None stays long. When it is full the oldest
// is closed, so that idle connections cannot keep a member out.
type lobby struct {
	capacity int
	patience time.Duration

	mu      sync.Mutex
	closed  bool
	byAge   list.List // of net.Conn
	waiting map[net.Conn]seat
}

type seat struct {
	place *list.Element
	timer *time.Timer
}

func newLobby(limits Limits) *lobby {
	return &lobby{capacity: limits.Handshakes, patience: limits.HandshakeTime, waiting: map[net.Conn]seat{}}
}

func (l *lobby) enter(conn net.Conn) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.closed {
		conn.Close()
		return
	}
	if len(l.waiting) >= l.capacity {
		l.evictOldest()
	}
	l.waiting[conn] = seat{l.byAge.PushBack(conn), time.AfterFunc(l.patience, func() { l.expel(conn) })}
}

// leave reports whether conn was still there, and so is still open.
func (l *lobby) leave(conn net.Conn) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.remove(conn)
}

func (l *lobby) expel(conn net.Conn) {
	if l.leave(conn) {
		conn.Close()
	}
}

func (l *lobby) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = true
	for len(l.waiting) > 0 {
		l.evictOldest()
	}
}

func (l *lobby) evictOldest() {
	oldest := l.byAge.Front().Value.(net.Conn)
	l.remove(oldest)
	oldest.Close()
}

func (l *lobby) remove(conn net.Conn) bool {
	seat, ok := l.waiting[conn]
	if ok {
		seat.timer.Stop()
		l.byAge.Remove(seat.place)
		delete(l.waiting, conn)
	}
	return ok
}
