package transport

import (
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	grpcpeer "google.golang.org/grpc/peer"
	"google.golang.org/grpc/status"

	"github.com/handoff-protocols/handoff/impl/api"
)

// An acceptor is the listening side of an endpoint. Members and clients go to
// separate gRPC servers, since a server has one limit on the size of messages.
type acceptor struct {
	*Endpoint
	lobby            *lobby
	members, clients *feed
	replies          *pool
}

// serve accepts connections until the endpoint closes.
func (e *Endpoint) serve() {
	a := &acceptor{e, newLobby(e.limits), newFeed(e.listener.Addr()), newFeed(e.listener.Addr()), &pool{limit: int64(e.limits.ClientQueues)}}
	members := newServer(MaxMemberFrame, memberWindow, a.exchange)
	clients := newServer(MaxClientFrame, clientWindow, a.exchange)
	e.running.Go(func() { _ = members.Serve(a.members) }) // a feed fails only by being closed
	e.running.Go(func() { _ = clients.Serve(a.clients) })
	a.accept()
	<-e.ctx.Done()
	a.lobby.close()
	members.Stop()
	clients.Stop()
}

func (a *acceptor) accept() {
	for a.ctx.Err() == nil {
		raw, err := a.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			a.warn("cannot accept a connection", "cause", err)
			time.Sleep(20 * time.Millisecond) // probably out of file descriptors
			continue
		}
		a.lobby.enter(raw)
		a.running.Go(func() { a.authenticate(raw) })
	}
}

func (a *acceptor) authenticate(raw net.Conn) {
	s, err := secureAccepted(raw, a.Credential(), a.lobby)
	switch {
	case err != nil:
		a.turnAway(raw, err)
		s.Close()
	case s.holder.Identity.Role.IsMember():
		a.members.offer(s)
	default:
		a.clients.offer(s)
	}
}

func (a *acceptor) turnAway(conn net.Conn, cause error) {
	a.counters.turnedAway.Add(1)
	a.warn("turned a connection away", "from", conn.RemoteAddr(), "cause", cause)
}

// exchange is the gRPC method.
func (a *acceptor) exchange(_ any, st grpc.ServerStream) error {
	from, _ := grpcpeer.FromContext(st.Context())
	s := from.AuthInfo.(secured).socket
	address, err := announcedAddress(st, s)
	if err == nil {
		err = a.admit(s)
	}
	if err != nil {
		a.turnAway(s, err)
		return err
	}
	defer a.release(s)
	if err := st.SendHeader(nil); err != nil {
		return err
	}
	if address == "" {
		a.runCaller(s, st)
	} else {
		a.runMember(s, st, address)
	}
	return nil
}

// runCaller serves a peer that can be answered only on this connection.
func (a *acceptor) runCaller(s *socket, st stream) {
	l := a.newLink("", s, st, newOutbox(a.limits.ClientQueue))
	l.out.pool = a.replies
	l.peer.Name = fmt.Sprintf("%s#%s-%d", s.holder.Identity.Name, a.instance, l.peer.Conn)
	a.run(l)
}

func (a *acceptor) runMember(s *socket, st stream, address string) {
	name := s.holder.Identity.Name
	r := a.routeTo(name)
	r.setAddress(address)
	r.hurry.raise()
	a.run(a.newLink(name, s, st, newOutbox(0)))
	r.probe()
}

func (a *acceptor) admit(s *socket) error {
	if s.streamed.Swap(true) {
		return status.Error(codes.FailedPrecondition, "a connection carries only one stream")
	}
	role := s.holder.Identity.Role
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.accepted[role] >= a.limits.Connections {
		return status.Errorf(codes.ResourceExhausted, "the limit for the %s role is %d", role, a.limits.Connections)
	}
	if !a.lobby.leave(s.NetConn()) {
		return status.Error(codes.DeadlineExceeded, "the handshake took too long")
	}
	a.accepted[role]++
	return nil
}

// release leaves the socket open for a moment, for the stream's status to get out.
func (a *acceptor) release(s *socket) {
	if !s.closed.Load() {
		a.lobby.enter(s.NetConn())
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.accepted[s.holder.Identity.Role]--
}

// announcedAddress returns where the dialer listens, if it is a member that does.
func announcedAddress(st grpc.ServerStream, s *socket) (string, error) {
	announced := strings.Join(metadata.ValueFromIncomingContext(st.Context(), addressHeader), ",")
	if announced == "" || !s.holder.Identity.Role.IsMember() {
		return "", nil
	}
	host, port, err := api.SplitAddress(announced)
	if err != nil {
		return "", status.Error(codes.InvalidArgument, err.Error())
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host, _, _ = net.SplitHostPort(s.RemoteAddr().String())
	}
	return net.JoinHostPort(host, port), nil
}
