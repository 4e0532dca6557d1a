// Package client talks to a handoff cluster.
//
// A call goes on through elections, moves and lost connections until it has its answer or its
// context ends, and a mutation takes effect at most once however often it is sent. Reads are
// linearizable. Every error is either [api.ErrNotApplied] or [api.ErrUnknown], by [errors.Is]:
//
//	switch err := users.Put(ctx, "ada", value); {
//	case err == nil:                        // it happened, once
//	case errors.Is(err, api.ErrNotApplied): // it did not, and never will
//	default:                                // it may have, or may yet
//	}
//
// A Client and its Tables are safe for concurrent use, and one client serves a whole program.
package client

import (
	"context"
	secure "crypto/rand"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/folder"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/transport"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
	"github.com/handoff-protocols/handoff/impl/retry"
)

// ErrClosed is the cause of a call's end when its client is closed.
var ErrClosed = errors.New("the client is closed")

// Config says how to reach a cluster.
type Config struct {
	Credential *credentials.Credential
	// Masters are where to start. One that is alive is enough.
	Masters []api.Member
	// Recorder, if set, gets the client's operations on keys and its protocol steps. Close closes it.
	Recorder *histories.Recorder
	Logger   *slog.Logger
	// Dial opens the connections to members. The default is plain TCP, under TLS.
	Dial func(ctx context.Context, name, address string) (net.Conn, error)
}

// Client is a connection to a cluster.
type Client struct {
	config Config
	driver *driver
}

// Open returns a client of the cluster in a folder, with the credential of that name there:
// [folder.Client], [folder.Admin] or another client's. It records if the cluster does.
func Open(path, credential string) (*Client, error) {
	f, err := folder.Open(path)
	if err != nil {
		return nil, err
	}
	config := Config{Masters: f.Masters()}
	if config.Credential, err = f.Credential(credential); err != nil {
		return nil, err
	}
	if config.Recorder, err = f.Recorder(credential); err != nil {
		return nil, err
	}
	return New(config)
}

// New returns a client. It connects when the first call needs it.
func New(config Config) (*Client, error) {
	if config.Credential == nil || config.Credential.Identity().Role.IsMember() {
		return nil, errors.New("a client needs a client's or an administrator's credential")
	}
	endpoint, err := transport.New(transport.Config{Credential: config.Credential, Logger: config.Logger, Dial: config.Dial})
	if err != nil {
		return nil, err
	}
	c, err := caller.New(caller.Env{
		ID: wire.ClientID(config.Credential.Identity().Name, secure.Text(), config.Recorder != nil), Masters: config.Masters,
		Config: retry.DefaultClientConfig(), Net: endpoint, Random: rand.New(rand.NewPCG(rand.Uint64(), rand.Uint64())), Recorder: config.Recorder,
	})
	if err != nil {
		endpoint.Close()
		return nil, err
	}
	return &Client{config: config, driver: startDriver(c, endpoint, config.Masters)}, nil
}

// Reload switches to a renewed credential, without disturbing open calls.
func (c *Client) Reload(credential *credentials.Credential) error {
	return c.driver.endpoint.Reload(credential)
}

// Close ends the calls that are open, as their deadlines would, and closes the connections.
func (c *Client) Close() error {
	if c.driver.close(); c.config.Recorder == nil {
		return nil
	}
	return c.config.Recorder.Close()
}
