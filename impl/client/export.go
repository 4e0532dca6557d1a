package client

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
	"github.com/handoff-protocols/handoff/impl/internal/caller"
	"github.com/handoff-protocols/handoff/impl/internal/wire"
)

// ticket is all that another process needs to become a client.
type ticket struct {
	Masters    []api.Member `json:"masters"`
	Credential string       `json:"credential"`
}

// Export returns a secret that [Import] turns into a client, for handing to a job or another
// process. It is a client's credential, even if this one is an administrator's, and it lasts for
// the given time (zero is a week) but never longer than this one. Like any call, Export waits
// through an election.
func (c *Client) Export(ctx context.Context, life time.Duration) ([]byte, error) {
	request := credentials.NewRequest()
	grant, err := caller.Answer[wire.Grant](c.driver.call(ctx, caller.Export(wire.Export{PublicKey: request.PublicKey(), Life: life})))
	if err != nil {
		return nil, err
	}
	credential, err := request.Assemble(grant.Certificate)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", api.ErrNotApplied, err)
	}
	return json.Marshal(ticket{grant.Masters, string(credential.PEM())})
}

// Import returns the configuration in what [Client.Export] returned. Pass it to [New].
func Import(exported []byte) (Config, error) {
	var t ticket
	if err := json.Unmarshal(exported, &t); err != nil {
		return Config{}, fmt.Errorf("this is not an exported credential: %w", err)
	}
	credential, err := credentials.Parse([]byte(t.Credential))
	if err == nil && len(t.Masters) == 0 {
		err = errors.New("the exported credential names no master")
	}
	return Config{Credential: credential, Masters: t.Masters}, err
}
