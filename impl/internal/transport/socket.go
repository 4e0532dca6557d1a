package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"time"

	"github.com/handoff-protocols/handoff/impl/credentials"
)

// A socket is a TLS connection to an authenticated peer. The handshake is done
// here rather than by gRPC, because the peer's role decides which limits gRPC
// must apply, and because gRPC reduces the cause of a failure to text.
type socket struct {
	*tls.Conn
	holder   credentials.Holder
	verifier *credentials.Credential // the one that trusted the peer

	peeked   []byte
	quiet    atomic.Int32 // rounds of the patrol since the last read
	streamed atomic.Bool  // the peer has opened its one stream
	closed   atomic.Bool
	lobby    *lobby // of an accepted socket
}

func (s *socket) Read(p []byte) (int, error) {
	if len(s.peeked) > 0 {
		n := copy(p, s.peeked)
		s.peeked = s.peeked[n:]
		return n, nil
	}
	n, err := s.Conn.Read(p)
	s.quiet.Store(0)
	return n, err
}

// Close skips TLS's farewell, which can block for seconds on a peer that does not read.
func (s *socket) Close() error {
	s.closed.Store(true)
	if s.lobby != nil {
		s.lobby.leave(s.NetConn())
	}
	return s.NetConn().Close()
}

// config returns the TLS settings of either side. Once the peer's chain is
// verified, accept has the last word.
func (s *socket) config(accept func(credentials.Identity) error) *tls.Config {
	own := s.verifier.Certificate()
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		NextProtos:                  []string{"h2"},
		SessionTicketsDisabled:      true,
		DynamicRecordSizingDisabled: true,
		Certificates:                []tls.Certificate{*own},
		// VerifyConnection takes the place of the checks meant for web hosts.
		ClientAuth:         tls.RequireAnyClientCert,
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) (err error) {
			if s.holder, err = s.verifier.Verify(state.PeerCertificates); err != nil {
				return fmt.Errorf("%w: checking the peer: %w", ErrRejected, err)
			}
			return accept(s.holder.Identity)
		},
	}
}

// secureAccepted authenticates whoever dialed raw.
func secureAccepted(raw net.Conn, own *credentials.Credential, from *lobby) (*socket, error) {
	s := &socket{verifier: own, lobby: from}
	s.Conn = tls.Server(raw, s.config(func(credentials.Identity) error { return nil }))
	return s, s.Handshake()
}

// secureDialed makes sure that raw leads to the named member, and that it accepts us.
func secureDialed(raw net.Conn, own *credentials.Credential, name string) (*socket, error) {
	s := &socket{verifier: own}
	s.Conn = tls.Client(raw, s.config(func(id credentials.Identity) error {
		if !id.Role.IsMember() || id.Name != name {
			return fmt.Errorf("%w: %v answered", ErrWrongPeer, id)
		}
		return nil
	}))
	// In TLS 1.3 the dialer finishes first, and learns the verdict on its own
	// certificate only by reading. An HTTP/2 server speaks unprompted.
	first := make([]byte, 1)
	if _, err := s.Conn.Read(first); err != nil {
		return nil, explainHandshake(err, own)
	}
	s.peeked = first
	return s, nil
}

func explainHandshake(err error, own *credentials.Credential) error {
	const badCertificate = tls.AlertError(42)
	// crypto/tls reports a received alert in a type that it does not export.
	op, ok := errors.AsType[*net.OpError](err)
	if !ok || op.Op != "remote error" || op.Err.Error() != badCertificate.Error() {
		return err
	}
	if time.Now().After(own.Expiry()) {
		return fmt.Errorf("%w: ours has %w (%v)", ErrRejected, credentials.ErrExpired, own)
	}
	return fmt.Errorf("%w: ours (%v) %w by the peer: its authority was replaced, or the clocks disagree",
		ErrRejected, own, credentials.ErrUntrusted)
}

func dialTCP(ctx context.Context, _, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}
