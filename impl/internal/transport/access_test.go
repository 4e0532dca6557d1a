package transport

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"log/slog"
	"net"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc"

	"github.com/handoff-protocols/handoff/impl/credentials"
)

func TestForeignCredentialsAreRejected(t *testing.T) {
	master := start(t, m1)
	stranger := launch(t, Config{Credential: must(must(credentials.NewAuthority()).Issue(ops, 0))})
	stranger.call(master, "x")
	stranger.expect(Unreachable, ErrRejected, credentials.ErrUntrusted)
	master.expectNoConnections()
}

func TestExpiredCredentialsAreRejected(t *testing.T) {
	var old *credentials.Authority
	var expiredClient, expiredMaster *credentials.Credential
	yesterday := time.Now().AddDate(0, 0, -1)
	synctest.Test(t, func(*testing.T) {
		time.Sleep(time.Until(yesterday))
		old = must(credentials.NewAuthority())
		expiredClient, expiredMaster = must(old.Issue(app, time.Hour)), must(old.Issue(m1, time.Hour))
	})
	for client, server := range map[*credentials.Credential]*credentials.Credential{
		expiredClient:           must(old.Issue(m1, 0)),
		must(old.Issue(app, 0)): expiredMaster,
	} {
		master, caller := launch(t, Config{Credential: server}), launch(t, Config{Credential: client})
		caller.call(master, "x")
		caller.expect(Unreachable, ErrRejected, credentials.ErrExpired)
		master.expectNoConnections()
	}
}

func TestTheServerMustBeTheMemberThatWasDialed(t *testing.T) {
	node, client := start(t, n1), start(t, app)
	client.Learn("n2", node.Addr())
	client.Send("n2", nil)
	client.expect(Unreachable, ErrWrongPeer)
	node.expectNoConnections()

	namesake := issue(credentials.Identity{Role: credentials.Client, Name: "m1"})
	impostor := must(tls.Listen("tcp", "127.0.0.1:0", &tls.Config{Certificates: []tls.Certificate{*namesake.Certificate()}}))
	defer impostor.Close()
	client.Learn("m1", impostor.Addr().String())
	client.Send("m1", nil)
	conn := must(impostor.Accept())
	defer conn.Close()
	if conn.(*tls.Conn).Handshake() == nil {
		t.Fatal("a client passed for a master")
	}
	client.expect(Unreachable, ErrWrongPeer)
}

// signedByDelegate returns a certificate that a master made out to like's identity.
func signedByDelegate(master, like *credentials.Credential) tls.Certificate {
	blocks := map[string][]byte{}
	for block, rest := pem.Decode(master.PEM()); block != nil; block, rest = pem.Decode(rest) {
		blocks[block.Type] = block.Bytes
	}
	delegate := must(x509.ParseCertificate(blocks["HANDOFF DELEGATE"]))
	key := must(x509.ParsePKCS8PrivateKey(blocks["HANDOFF DELEGATE KEY"]))
	cert := *like.Certificate()
	leaf := must(x509.CreateCertificate(rand.Reader, cert.Leaf, delegate, cert.PrivateKey.(ed25519.PrivateKey).Public(), key))
	return tls.Certificate{Certificate: [][]byte{leaf, delegate.Raw}, PrivateKey: cert.PrivateKey}
}

func TestWhoGetsAByteFromTheServer(t *testing.T) {
	master := start(t, m1)
	wrongKey := *issue(ops).Certificate()
	wrongKey.PrivateKey = issue(ops).Certificate().PrivateKey
	for name, c := range map[string]struct {
		cert    tls.Certificate
		version uint16
		want    bool
	}{
		"an administrator":              {cert: *issue(ops).Certificate(), want: true},
		"a delegate's client":           {cert: signedByDelegate(master.Credential(), issue(app)), want: true},
		"a delegate's node":             {cert: signedByDelegate(master.Credential(), issue(n1))},
		"a delegate's administrator":    {cert: signedByDelegate(master.Credential(), issue(ops))},
		"another cluster's":             {cert: *must(must(credentials.NewAuthority()).Issue(ops, 0)).Certificate()},
		"no certificate":                {},
		"a certificate but not its key": {cert: wrongKey},
		"TLS 1.2":                       {cert: *issue(ops).Certificate(), version: tls.VersionTLS12},
	} {
		conn := tls.Client(must(net.Dial("tcp", master.Addr())), &tls.Config{
			InsecureSkipVerify:   true,
			MaxVersion:           c.version,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return &c.cert, nil },
		})
		if _, err := conn.Read(make([]byte, 1)); (err == nil) != c.want {
			t.Errorf("%s: got %v", name, err)
		}
		conn.Close()
	}
}

// remainder returns what the server sends before it closes the connection.
func remainder(t *testing.T, conn net.Conn) []byte {
	t.Helper()
	defer conn.Close()
	_ = conn.SetDeadline(time.Now().Add(patience))
	data, err := io.ReadAll(conn)
	if errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal("the connection stayed open")
	}
	return data
}

func TestPlaintextGetsNothingAndCannotFloodTheLog(t *testing.T) {
	var log bytes.Buffer
	master := launch(t, Config{Credential: issue(m1), Logger: slog.New(slog.NewTextHandler(&log, nil))})
	const attempts = 100
	for range attempts {
		conn := must(net.Dial("tcp", master.Addr()))
		must(io.WriteString(conn, "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"))
		if got := remainder(t, conn); len(got) > 0 {
			t.Fatalf("got %q", got)
		}
	}
	master.Close()
	if lines := strings.Count(log.String(), "\n"); lines == 0 || lines > attempts/2 || master.Stats().TurnedAway != attempts {
		t.Errorf("%d lines, %+v", lines, master.Stats())
	}
}

func TestExpiryClosesOpenConnections(t *testing.T) {
	t.Parallel()
	master := start(t, m1)
	client := launch(t, Config{Credential: must(authority.Issue(app, 3*time.Second))})
	client.reach(master)
	master.expect(Closed, ErrRejected)
	client.expect(Unreachable, ErrRejected, credentials.ErrExpired)
}

func TestRotationClosesOnlyWhatIsNoLongerTrusted(t *testing.T) {
	both := must(authority.TrustNext())
	next := must(both.SignWithNext())
	master, stale := start(t, m1), launch(t, Config{Credential: must(both.Issue(app, 0))})
	first := stale.reach(master)
	if master.Reload(issue(n1)) == nil {
		t.Error("a reload changed the identity")
	}
	if err := master.Reload(must(next.Issue(m1, 0))); err != nil || stale.reach(master).Conn != first.Conn {
		t.Fatalf("a trusted connection was closed: %v", err)
	}
	fresh := launch(t, Config{Credential: must(next.Issue(ops, 0))})
	second := fresh.reach(master)
	if err := master.Reload(must(must(next.DropOld()).Issue(m1, 0))); err != nil {
		t.Fatal(err)
	}
	master.expect(Closed, ErrRejected)
	stale.expect(Unreachable, ErrRejected, credentials.ErrUntrusted)
	if fresh.reach(master).Conn != second.Conn {
		t.Error("a trusted connection was closed")
	}
}

func TestClientsCannotCrowdOutOthers(t *testing.T) {
	master := launch(t, Config{Credential: issue(m1), Limits: Limits{Connections: 1, Handshakes: 4, HandshakeTime: time.Hour}})
	first, second := start(t, app), start(t, app)
	first.reach(master)
	second.call(master, "x")
	second.expect(Unreachable, ErrBusy)
	oldest := must(net.Dial("tcp", master.Addr()))
	for range 8 {
		defer must(net.Dial("tcp", master.Addr())).Close()
	}
	remainder(t, oldest)
	start(t, n1).reach(master)
	start(t, ops).reach(master)
	first.Close()
	eventually(t, "the place is free", func() bool { return second.Send("m1", nil) && second.Stats().Connections == 1 })
}

func TestHandshakesAreTimed(t *testing.T) {
	t.Parallel()
	limits := Limits{HandshakeTime: 300 * time.Millisecond}
	master := launch(t, Config{Credential: issue(m1), Limits: limits})
	remainder(t, must(net.Dial("tcp", master.Addr())))

	mute := must(net.Listen("tcp", "127.0.0.1:0"))
	defer mute.Close()
	master.Learn("n1", mute.Addr().String())
	master.Send("n1", nil)
	if err := master.await(Unreachable).Err; !strings.Contains(err.Error(), "no handshake within") {
		t.Errorf("got %v", err)
	}
}

// bareClient connects without an endpoint, and so without its self-restraint.
func bareClient(t *testing.T, server *process, id credentials.Identity) *grpc.ClientConn {
	client := must(newClient(must(secureDialed(must(net.Dial("tcp", server.Addr())), issue(id), "m1"))))
	t.Cleanup(func() { client.Close() })
	return client
}

func TestTheServerRefusesBadBatches(t *testing.T) {
	master := start(t, m1)
	for want, data := range map[string][]byte{
		"larger than max": make([]byte, MaxClientFrame+maxPrefix+1),
		"over the limit":  encode(make([]byte, MaxClientFrame+1)),
		"more than 4096":  make([]byte, batchFrames+1),
		"past the end":    {5, 'a'},
	} {
		client := bareClient(t, master, ops)
		stream := must(openStream(t.Context(), client, ""))
		_ = stream.SendMsg(&outgoing{data: &data}) // the refusal comes from RecvMsg
		var err error
		for err == nil {
			err = stream.RecvMsg(&incoming{})
		}
		if !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if _, err := openStream(t.Context(), client, ""); err == nil || !strings.Contains(err.Error(), "only one stream") {
			t.Errorf("a second stream: got %v", err)
		}
	}
	if got := master.Stats().FramesReceived; got > 0 {
		t.Errorf("%d frames got through", got)
	}
}

func TestOnlyMembersAnnounceAndOnlyAddresses(t *testing.T) {
	master := start(t, m1)
	must(openStream(t.Context(), bareClient(t, master, credentials.Identity{Role: credentials.Client, Name: "n1"}), master.Addr()))
	if name := master.await(Opened).Peer.Name; name == "n1" {
		t.Error("a client took a member's name")
	}
	if _, err := openStream(t.Context(), bareClient(t, master, n1), "not an address"); err == nil || master.Address("n1") != "" {
		t.Errorf("got %v and learned %q", err, master.Address("n1"))
	}
	if _, err := New(Config{Credential: issue(app), Listen: ":0"}); err == nil {
		t.Error("a client listens")
	}
}
