package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	valkeygo "github.com/valkey-io/valkey-go"

	"github.com/handoff-protocols/handoff/impl/folder"
)

const valkeyServer = "valkey-server"

// The slots that move. The last stays where it is, and holds one key in 16,384.
const firstSlot, lastSlot, keptSlot = "0", "16382", "16383"

// valkey is a cluster of two primaries that sync every write. It is spared TLS and rewrites of its log.
type valkey struct {
	*bench
	path    string
	members []*process
	admins  []valkeygo.Client // one for each member, the owner of the slots first
	client  valkeygo.Client
}

func (b *bench) startValkey() (*valkey, error) {
	path, err := os.MkdirTemp(b.dir, "valkey")
	if err != nil {
		return nil, err
	}
	addresses, err := folder.FreeAddresses(4)
	if err != nil {
		return nil, err
	}
	var ports [4]string
	for i, address := range addresses {
		_, ports[i], _ = net.SplitHostPort(address)
	}
	v := &valkey{bench: b, path: path}
	if err := errors.Join(v.startMember(ports[0], ports[1]), v.startMember(ports[2], ports[3])); err != nil {
		return nil, err
	}
	if err := v.found(ports[2], ports[3]); err != nil {
		return nil, err
	}
	v.client, err = valkeygo.NewClient(valkeygo.ClientOption{InitAddress: addresses[:1], DisableCache: true})
	return v, err
}

func (v *valkey) startMember(port, busPort string) error {
	member, err := startProcess(valkeyServer, "--bind", "127.0.0.1", "--port", port, "--dir", v.path, "--save", "",
		"--cluster-enabled", "yes", "--cluster-port", busPort, "--cluster-config-file", port+".conf", "--cluster-allow-replica-migration", "no",
		"--appendonly", "yes", "--appendfsync", "always", "--appenddirname", port, "--auto-aof-rewrite-percentage", "0")
	if err != nil {
		return err
	}
	v.members = append(v.members, member)
	return v.await(func() error {
		admin, err := valkeygo.NewClient(valkeygo.ClientOption{InitAddress: []string{"127.0.0.1:" + port}, ForceSingleClient: true, DisableCache: true})
		if err == nil {
			v.admins = append(v.admins, admin)
		}
		return err
	})
}

func (v *valkey) command(member int, words ...string) valkeygo.ValkeyResult {
	return v.admins[member].Do(v.ctx, v.admins[member].B().Arbitrary(words...).Build())
}

// found gives out the slots, and has the first member meet the second at its ports.
func (v *valkey) found(port, busPort string) error {
	err := errors.Join(
		v.command(0, "CLUSTER", "ADDSLOTSRANGE", firstSlot, lastSlot).Error(), v.command(1, "CLUSTER", "ADDSLOTS", keptSlot).Error(),
		v.command(0, "CLUSTER", "MEET", "127.0.0.1", port, busPort).Error())
	if err != nil {
		return err
	}
	return v.await(func() error {
		for member := range v.admins {
			if info, err := v.command(member, "CLUSTER", "INFO").ToString(); !strings.Contains(info, "cluster_state:ok") {
				return errors.Join(errors.New("the Valkey cluster does not form"), err)
			}
		}
		return nil
	})
}

// move ends when the destination has the slots, whether or not the source has deleted them.
func (v *valkey) move() error {
	id, err := v.command(1, "CLUSTER", "MYID").ToString()
	if err != nil {
		return err
	}
	before, err := v.imports()
	if err != nil {
		return err
	}
	if err := v.command(0, "CLUSTER", "MIGRATESLOTS", "SLOTSRANGE", firstSlot, lastSlot, "NODE", id).Error(); err != nil {
		return fmt.Errorf("CLUSTER MIGRATESLOTS, which takes Valkey 9: %w", err)
	}
	defer slices.Reverse(v.admins)
	return v.await(func() error {
		if now, err := v.imports(); now <= before {
			return errors.Join(errors.New("the slots do not arrive"), err)
		}
		return nil
	})
}

// imports counts the migrations that the destination has completed.
func (v *valkey) imports() (done int, err error) {
	migrations, err := v.command(1, "CLUSTER", "GETSLOTMIGRATIONS").ToArray()
	for _, migration := range migrations {
		fields, _ := migration.AsMap()
		operation, state := fields["operation"], fields["state"]
		if strings.Contains(operation.String(), "IMPORT") && strings.Contains(state.String(), "success") {
			done++
		}
	}
	return done, err
}

func (v *valkey) count() (int, error) {
	first, err := v.command(0, "DBSIZE").AsInt64()
	second, other := v.command(1, "DBSIZE").AsInt64()
	return int(first + second), errors.Join(err, other)
}

func (v *valkey) name() string        { return "valkey" }
func (v *valkey) servers() []*process { return v.members }

func (v *valkey) put(ctx context.Context, _ int, key string, value []byte) error {
	return v.client.Do(ctx, v.client.B().Set().Key(key).Value(string(value)).Build()).Error()
}

func (v *valkey) close() {
	for _, open := range append(v.admins, v.client) {
		open.Close()
	}
	for _, member := range v.members {
		member.kill()
	}
	os.RemoveAll(v.path)
}
