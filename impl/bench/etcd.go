package main

import (
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.etcd.io/etcd/client/pkg/v3/transport"
	clientv3 "go.etcd.io/etcd/client/v3"
	"go.uber.org/zap"

	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/replica"
)

const etcdMembers = 3

// etcd is a cluster of three with mutual TLS, set up and called in the ways that suit it best.
type etcd struct {
	*bench
	path      string
	tls       transport.TLSInfo
	endpoints []string
	members   []*process
	anywhere  *clientv3.Client   // knows every member
	direct    []*clientv3.Client // know only the leader, which spares each call a hop
}

func (b *bench) startEtcd() (*etcd, error) {
	path, err := os.MkdirTemp(b.dir, "etcd")
	if err != nil {
		return nil, err
	}
	e := &etcd{bench: b, path: path}
	if e.tls, err = transport.SelfCert(zap.NewNop(), filepath.Join(path, "tls"), []string{"127.0.0.1:0"}, 1, x509.ExtKeyUsageClientAuth); err != nil {
		return nil, err
	}
	e.tls.TrustedCAFile = e.tls.CertFile
	if err := e.startMembers(); err != nil {
		return nil, err
	}
	if e.anywhere, err = e.connect(e.endpoints...); err != nil {
		return nil, err
	}
	return e, e.ready()
}

func (e *etcd) startMembers() error {
	addresses, err := folder.FreeAddresses(3 * etcdMembers)
	if err != nil {
		return err
	}
	url := func(member, port int) string { return "https://" + addresses[3*member+port] }
	var peers []string
	for i := range etcdMembers {
		peers, e.endpoints = append(peers, fmt.Sprintf("e%d=%s", i, url(i, 0))), append(e.endpoints, url(i, 1))
	}
	timeout := replica.DefaultElectionTimeout.Milliseconds()
	for i := range etcdMembers {
		member, err := startProcess(thisProgram, serveEtcd, fmt.Sprint("--name=e", i), fmt.Sprint("--data-dir=", e.path, "/e", i),
			"--initial-cluster="+strings.Join(peers, ","), "--listen-peer-urls="+url(i, 0), "--initial-advertise-peer-urls="+url(i, 0),
			"--listen-client-urls="+url(i, 1), "--advertise-client-urls="+url(i, 1),
			"--listen-client-http-urls="+url(i, 2), // on a shared port, gRPC would go through the slower net/http
			"--client-cert-auth", "--cert-file="+e.tls.CertFile, "--key-file="+e.tls.KeyFile, "--trusted-ca-file="+e.tls.CertFile,
			"--peer-client-cert-auth", "--peer-cert-file="+e.tls.CertFile, "--peer-key-file="+e.tls.KeyFile, "--peer-trusted-ca-file="+e.tls.CertFile,
			fmt.Sprint("--election-timeout=", timeout), fmt.Sprint("--heartbeat-interval=", timeout/10), "--log-level=fatal")
		if err != nil {
			return err
		}
		e.members = append(e.members, member)
	}
	return nil
}

func (e *etcd) connect(endpoints ...string) (*clientv3.Client, error) {
	config, err := e.tls.ClientConfig()
	if err != nil {
		return nil, err
	}
	return clientv3.New(clientv3.Config{Endpoints: endpoints, TLS: config, Logger: zap.NewNop()})
}

// findLeader returns the leader's number, once every member follows it.
func (e *etcd) findLeader() (leader int, err error) {
	err = e.await(func() error {
		ctx, cancel := context.WithTimeout(e.ctx, time.Second)
		defer cancel()
		leaders := map[uint64]bool{}
		for i, endpoint := range e.endpoints {
			status, err := e.anywhere.Status(ctx, endpoint)
			if err != nil {
				return err
			}
			if leaders[status.Leader] = true; status.Leader == status.Header.MemberId {
				leader = i
			}
		}
		if len(leaders) > 1 || leaders[0] {
			return errors.New("etcd's members do not agree on a leader")
		}
		return nil
	})
	return leader, err
}

func (e *etcd) ready() error {
	leader, err := e.findLeader()
	e.disconnect()
	for err == nil && len(e.direct) < e.connections {
		var direct *clientv3.Client
		if direct, err = e.connect(e.endpoints[leader]); err == nil {
			e.direct = append(e.direct, direct)
			_, err = direct.Get(e.ctx, "connected")
		}
	}
	return err
}

func (e *etcd) leader() (*process, error) {
	leader, err := e.findLeader()
	return e.members[leader], err
}

func (e *etcd) name() string        { return "etcd" }
func (e *etcd) servers() []*process { return e.members }

func (e *etcd) put(ctx context.Context, caller int, key string, value []byte) error {
	_, err := e.direct[caller%len(e.direct)].Put(ctx, key, string(value))
	return err
}

func (e *etcd) get(ctx context.Context, caller int, key string) ([]byte, error) {
	response, err := e.direct[caller%len(e.direct)].Get(ctx, key)
	if err != nil || len(response.Kvs) == 0 {
		return nil, err
	}
	return response.Kvs[0].Value, nil
}

// etcdAttempt is how long a put is given in an outage. One that was passed to a dead leader would
// otherwise wait 7 s, long after the election.
const etcdAttempt = 50 * time.Millisecond

// insist tries a put until it succeeds. Each failed attempt may have been applied too.
func (e *etcd) insist(ctx context.Context, _ int, key string, value []byte) (doubts int, err error) {
	for ; ctx.Err() == nil; doubts++ {
		attempt, cancel := context.WithTimeout(ctx, etcdAttempt)
		_, err = e.anywhere.Put(attempt, key, string(value))
		if cancel(); err == nil {
			return doubts, nil
		}
	}
	return doubts, ctx.Err()
}

func (e *etcd) disconnect() {
	for _, direct := range e.direct {
		direct.Close()
	}
	e.direct = nil
}

func (e *etcd) close() {
	e.disconnect()
	e.anywhere.Close()
	for _, member := range e.members {
		member.kill()
	}
	os.RemoveAll(e.path)
}
