package folder

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/handoff-protocols/handoff/impl/api"
	"github.com/handoff-protocols/handoff/impl/credentials"
)

// Config is what cluster.json holds.
type Config struct {
	Format int    `json:"format"`
	ID     string `json:"id"`
	// Shards is fixed when the cluster is made.
	Shards int `json:"shards"`
	// Record makes every process record its history. A history can be judged only if it goes back to
	// the cluster's first start.
	Record  bool     `json:"record,omitempty"`
	Members []Member `json:"members"`
}

const format = 1

// The number of shards.
const (
	DefaultShards = 16
	MaxShards     = 4096
)

// Member is a master or a node.
type Member struct {
	api.Member
	// Founder marks the members that a group began with. Any other waits to be added to its group.
	Founder bool `json:"founder,omitempty"`
	// Removed marks a member that has left. Its name is never used again.
	Removed bool `json:"removed,omitempty"`
}

// Identity returns what the member's credential says.
func (m Member) Identity() credentials.Identity {
	if m.IsMaster() {
		return credentials.Identity{Role: credentials.Master, Name: m.Name}
	}
	return credentials.Identity{Role: credentials.Node, Name: m.Name, Group: m.Group}
}

// Find returns the member of a name, or nil.
func (c *Config) Find(name string) *Member {
	if at := slices.IndexFunc(c.Members, func(m Member) bool { return m.Name == name }); at >= 0 {
		return &c.Members[at]
	}
	return nil
}

// Add lists more members, which either found their group or join it.
func (c *Config) Add(founders bool, members ...api.Member) {
	for _, m := range members {
		c.Members = append(c.Members, Member{Member: m, Founder: founders})
	}
}

// Present returns the members that have not been removed.
func (c *Config) Present() []Member {
	return slices.DeleteFunc(slices.Clone(c.Members), func(m Member) bool { return m.Removed })
}

// Masters returns the masters that have not been removed.
func (c *Config) Masters() (masters []api.Member) {
	for _, m := range c.Present() {
		if m.IsMaster() {
			masters = append(masters, m.Member)
		}
	}
	return masters
}

func (c *Config) validate() error {
	names, addresses := map[string]bool{api.Masters: true, Client: true, Admin: true}, map[string]bool{}
	for _, m := range c.Members {
		if err := m.Identity().Validate(); err != nil {
			return err
		}
		if names[strings.ToLower(m.Name)] { // some file systems ignore case
			return fmt.Errorf("the name %q is taken", m.Name)
		}
		if err := m.CheckAddress(); err != nil {
			return err
		}
		if addresses[m.Address] && !m.Removed {
			return fmt.Errorf("two members have the address %s", m.Address)
		}
		names[strings.ToLower(m.Name)], addresses[m.Address] = true, addresses[m.Address] || !m.Removed
	}
	switch {
	case c.Format < 1 || c.ID == "":
		return errors.New("the format or the cluster's ID is missing")
	case c.Shards < 1 || c.Shards > MaxShards:
		return fmt.Errorf("the number of shards must be from 1 to %d, not %d", MaxShards, c.Shards)
	case len(c.Masters()) == 0 || len(c.Masters()) == len(c.Present()):
		return errors.New("a cluster needs a master and a node")
	default:
		return nil
	}
}
