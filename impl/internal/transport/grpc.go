package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"sync"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	grpccredentials "google.golang.org/grpc/credentials"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"
)

// The service has one method, a stream of batches in both directions. The server
// admits the stream by sending its headers.
const (
	serviceName   = "handoff.v1.Transport"
	methodName    = "Exchange"
	addressHeader = "handoff-address" // where the dialer listens
)

// Fixed flow-control windows spare the pings by which gRPC would size them.
const (
	clientWindow = 1 << 20
	memberWindow = 4 << 20
	maxHeaders   = 8 << 10
)

func exchangeDesc(handler grpc.StreamHandler) grpc.StreamDesc {
	return grpc.StreamDesc{StreamName: methodName, Handler: handler, ServerStreams: true, ClientStreams: true}
}

func newServer(maxFrame int, window int32, handler grpc.StreamHandler) *grpc.Server {
	server := grpc.NewServer(
		grpc.Creds(secured{}),
		grpc.ForceServerCodecV2(codec{}),
		grpc.MaxRecvMsgSize(maxFrame+maxPrefix),
		grpc.MaxConcurrentStreams(1),
		grpc.MaxHeaderListSize(maxHeaders),
		grpc.StaticStreamWindowSize(window),
		grpc.StaticConnWindowSize(window),
		grpc.ReadBufferSize(0), // TLS has one
		grpc.WaitForHandlers(true),
	)
	server.RegisterService(&grpc.ServiceDesc{ServiceName: serviceName, Streams: []grpc.StreamDesc{exchangeDesc(handler)}}, nil)
	return server
}

// newClient returns a gRPC client that uses s and never dials.
func newClient(s *socket) (*grpc.ClientConn, error) {
	unused := make(chan net.Conn, 1)
	unused <- s
	close(unused)
	return grpc.NewClient("passthrough:///handoff",
		grpc.WithContextDialer(func(context.Context, string) (net.Conn, error) {
			if conn, ok := <-unused; ok {
				return conn, nil
			}
			return nil, net.ErrClosed
		}),
		grpc.WithTransportCredentials(secured{}),
		grpc.WithNoProxy(),
		grpc.WithDisableRetry(),
		grpc.WithIdleTimeout(0),
		grpc.WithMaxHeaderListSize(maxHeaders),
		grpc.WithStaticStreamWindowSize(memberWindow),
		grpc.WithStaticConnWindowSize(memberWindow),
		grpc.WithReadBufferSize(0),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(codec{}), grpc.MaxCallRecvMsgSize(MaxMemberFrame+maxPrefix)),
	)
}

// openStream starts the call and waits to be admitted.
func openStream(ctx context.Context, client *grpc.ClientConn, announced string) (grpc.ClientStream, error) {
	ctx = metadata.AppendToOutgoingContext(ctx, addressHeader, announced)
	stream, err := client.NewStream(ctx, new(exchangeDesc(nil)), "/"+serviceName+"/"+methodName)
	if err != nil {
		return nil, explainBreak(err)
	}
	if header, _ := stream.Header(); header != nil {
		return stream, nil
	}
	err = stream.RecvMsg(&incoming{})
	if status.Code(err) == codes.ResourceExhausted {
		return nil, fmt.Errorf("%w: %q", ErrBusy, status.Convert(err).Message())
	}
	return nil, explainBreak(err)
}

// explainBreak puts the end of a stream in plain words. The peer's are quoted.
func explainBreak(err error) error {
	if errors.Is(err, io.EOF) || status.Code(err) == codes.Canceled {
		return errors.New("the connection was closed")
	}
	return fmt.Errorf("the connection broke: %q", status.Convert(err).Message())
}

// secured tells gRPC that a socket has had its TLS handshake, and lets the
// stream's handler find the socket.
type secured struct{ socket *socket }

func (secured) AuthType() string { return "tls" }

func (secured) ServerHandshake(conn net.Conn) (net.Conn, grpccredentials.AuthInfo, error) {
	return conn, secured{conn.(*socket)}, nil
}

func (s secured) ClientHandshake(_ context.Context, _ string, conn net.Conn) (net.Conn, grpccredentials.AuthInfo, error) {
	return conn, s, nil
}

func (secured) Info() grpccredentials.ProtocolInfo {
	return grpccredentials.ProtocolInfo{SecurityProtocol: "tls"}
}

func (s secured) Clone() grpccredentials.TransportCredentials { return s }

func (secured) OverrideServerName(string) error { return nil }

// A feed is the listener through which a gRPC server gets its sockets.
type feed struct {
	addr    net.Addr
	sockets chan *socket
	closed  chan struct{}
	once    sync.Once
}

func newFeed(addr net.Addr) *feed {
	return &feed{addr: addr, sockets: make(chan *socket), closed: make(chan struct{})}
}

func (f *feed) offer(s *socket) {
	select {
	case f.sockets <- s:
	case <-f.closed:
		s.Close()
	}
}

func (f *feed) Accept() (net.Conn, error) {
	select {
	case s := <-f.sockets:
		return s, nil
	case <-f.closed:
		return nil, net.ErrClosed
	}
}

func (f *feed) Close() error {
	f.once.Do(func() { close(f.closed) })
	return nil
}

func (f *feed) Addr() net.Addr { return f.addr }
