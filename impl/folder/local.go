package folder

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"net/netip"

	"github.com/handoff-protocols/handoff/impl/api"
)

// Shape describes a new cluster on one machine. Its masters are m1, m2 and so on, its groups g1,
// g2 and so on, and its nodes n1, n2 and so on.
type Shape struct {
	// Masters, Groups and GroupSize are 3, 2 and 3 by default.
	Masters, Groups, GroupSize int
	Shards                     int
	Record                     bool
}

const (
	maxLocalMembers = 1000
	// MaxGroupSize is the most members that a group may be founded with.
	MaxGroupSize = 9
)

// OpenLocal opens the cluster in a folder, or makes one of the given shape on loopback. Members whose
// ports have been taken get others, so the cluster must not be running.
func OpenLocal(path string, shape Shape) (*Folder, error) {
	f, err := Open(path)
	if errors.Is(err, ErrNoCluster) {
		return initLocal(path, shape)
	}
	if err != nil {
		return nil, err
	}
	if shape.Record && !f.Record {
		return nil, fmt.Errorf("the cluster in %s has run without recording, and a history must go back to the start: use a new folder", path)
	}
	return f, f.refreshPorts()
}

func initLocal(path string, shape Shape) (*Folder, error) {
	masters, groups, size := cmp.Or(shape.Masters, 3), cmp.Or(shape.Groups, 2), cmp.Or(shape.GroupSize, 3)
	if min(masters, groups, size) < 1 || max(masters, size) > MaxGroupSize || groups > maxLocalMembers/size {
		return nil, fmt.Errorf("a local cluster has groups of 1 to %d members, and up to %d nodes", MaxGroupSize, maxLocalMembers)
	}
	addresses, err := FreeAddresses(masters + groups*size)
	if err != nil {
		return nil, err
	}
	config := Config{Shards: shape.Shards, Record: shape.Record}
	for i, address := range addresses {
		m := api.Member{Name: fmt.Sprint("m", i+1), Group: api.Masters, Address: address}
		if node := i - masters; node >= 0 {
			m.Name, m.Group = fmt.Sprint("n", node+1), fmt.Sprint("g", node/size+1)
		}
		config.Members = append(config.Members, Member{Member: m})
	}
	return Init(path, config)
}

func (f *Folder) refreshPorts() error {
	var taken []string
	for _, m := range f.Present() {
		if !IsLoopback(m.Address) {
			return fmt.Errorf("the cluster in %s is not a local one: %s is at %s", f.Path, m.Name, m.Address)
		}
		if f.running(m.Name) {
			return fmt.Errorf("%s of the cluster in %s: %w", m.Name, f.Path, ErrRunning)
		}
		if !isFree(m.Address) {
			taken = append(taken, m.Name)
		}
	}
	addresses, err := FreeAddresses(len(taken))
	if err != nil || len(taken) == 0 {
		return err
	}
	return f.Edit(func(c *Config) {
		for i, name := range taken {
			c.Find(name).Address = addresses[i]
		}
	})
}

// IsLoopback reports whether an address is on this machine's loopback interface.
func IsLoopback(address string) bool {
	parsed, err := netip.ParseAddrPort(address)
	return err == nil && parsed.Addr().IsLoopback()
}

// FreeAddresses returns different loopback addresses on which nothing listens just now. Their ports
// are below those that systems give to outgoing connections, so none is taken by a member that
// starts sooner.
func FreeAddresses(n int) (addresses []string, err error) {
	const lowest, ports = 10_000, 20_000
	for _, offset := range rand.Perm(ports)[:min(n+1000, ports)] {
		if len(addresses) == n {
			return addresses, nil
		}
		if address := fmt.Sprint("127.0.0.1:", lowest+offset); isFree(address) {
			addresses = append(addresses, address)
		}
	}
	return nil, errors.New("there are too few free ports on loopback")
}

func isFree(address string) bool {
	listener, err := net.Listen("tcp", address)
	return err == nil && listener.Close() == nil
}
