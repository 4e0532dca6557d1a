// Package folder keeps what a cluster's processes and its operator need on disk:
//
//	cluster.json           the members and their addresses
//	authority.pem          the key that issues credentials; only the operator needs it
//	credentials/NAME.pem   one for each member, and for "client" and "admin"
//	data/NAME/             a member's store
//	tasks/NAME/            the scratch folders of a node's tasks
//	logs/NAME.log          what a member of a local cluster logs
//	histories/             what every process records, if the cluster records
package folder

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/handoff-protocols/handoff/histories"
	"github.com/handoff-protocols/handoff/impl/credentials"
)

// Folder is a cluster's folder, or the part of it that one host has.
type Folder struct {
	Path string
	Config
}

// The names of the credentials that are not a member's.
const (
	Client = "client"
	Admin  = "admin"
)

// ErrNoCluster says that a folder holds no cluster.
var ErrNoCluster = errors.New("there is no cluster")

const configFile = "cluster.json"

// Open reads a cluster's folder.
func Open(path string) (*Folder, error) {
	f := &Folder{Path: path}
	text, err := os.ReadFile(f.file(configFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w in %s", ErrNoCluster, path)
	}
	if err == nil {
		f.Config, err = parseConfig(text)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", f.file(configFile), err)
	}
	return f, nil
}

func parseConfig(text []byte) (config Config, err error) {
	if text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text); err != nil {
		return config, err
	}
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&config); config.Format > format {
		return config, fmt.Errorf("its format is %d, and this release knows %d at most", config.Format, format)
	}
	if err != nil {
		return config, err
	}
	return config, config.validate()
}

// Init makes a new cluster's folder, with an authority and credentials of its own. Every member
// in the configuration is a founder of its group.
func Init(path string, config Config) (*Folder, error) {
	f := &Folder{Path: path, Config: config}
	f.Format, f.ID, f.Shards, f.Members = format, rand.Text(), cmp.Or(config.Shards, DefaultShards), slices.Clone(config.Members)
	for i := range f.Members {
		f.Members[i].Founder = true
	}
	if err := f.validate(); err != nil {
		return nil, err
	}
	for _, name := range []string{configFile, "data"} {
		if _, err := os.Stat(f.file(name)); !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("%s is in the way of a new cluster", f.file(name))
		}
	}
	authority, err := credentials.NewAuthority()
	if err == nil {
		err = os.MkdirAll(path, 0o700)
	}
	if err == nil {
		err = f.issueAll(authority)
	}
	if err != nil {
		return nil, err
	}
	return f, f.save() // last, so that a folder is a cluster's only once it is whole
}

func (f *Folder) save() error {
	text, err := json.MarshalIndent(f.Config, "", "  ")
	if err != nil {
		return err
	}
	return maybe.WriteFile(f.file(configFile), append(text, '\n'), 0o644)
}

// Edit changes the configuration as it now is on disk, and issues credentials to new members.
func (f *Folder) Edit(change func(*Config)) error {
	lock := flock.New(f.file("edit.lock"))
	if err := lock.Lock(); err != nil {
		return err
	}
	defer lock.Close()
	fresh, err := Open(f.Path)
	if err != nil {
		return err
	}
	before := slices.Clone(fresh.Members)
	change(&fresh.Config)
	if err := fresh.validate(); err != nil {
		return err
	}
	for _, member := range fresh.Members {
		if !slices.ContainsFunc(before, func(old Member) bool { return old.Name == member.Name }) {
			if err := fresh.issueNew(member.Identity()); err != nil {
				return err
			}
		}
	}
	f.Config = fresh.Config
	return f.save()
}

// CheckEdit returns why Edit could not add members in this way, if it could not.
func (f *Folder) CheckEdit(change func(*Config)) error {
	trial := f.Config
	trial.Members = slices.Clone(trial.Members)
	change(&trial)
	_, err := f.authority()
	return cmp.Or(err, trial.validate())
}

// Claim says that a member is running, until release is called or the process ends.
func (f *Folder) Claim(name string) (release func() error, err error) {
	if err := os.MkdirAll(f.file("data"), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(f.DataPath(name) + ".lock")
	if free, err := lock.TryLock(); !free {
		return nil, cmp.Or(err, ErrRunning)
	}
	return lock.Close, nil
}

// ErrRunning refuses to start a member twice.
var ErrRunning = errors.New("it is already running")

func (f *Folder) running(name string) bool {
	release, err := f.Claim(name)
	if err == nil {
		err = release()
	}
	return errors.Is(err, ErrRunning)
}

// Bundle copies to a new folder what one member, or the holder of one credential, needs on its own
// host. The authority is never part of that.
func (f *Folder) Bundle(name, path string) error {
	credential, err := f.Credential(name)
	if err != nil {
		return err
	}
	bundle := &Folder{Path: path, Config: f.Config}
	if existing, err := Open(path); err == nil && existing.ID != f.ID {
		return fmt.Errorf("%s holds another cluster", path)
	}
	if err := bundle.saveCredential(credential); err != nil {
		return err
	}
	return bundle.save()
}

// Recorder starts a process's part of the cluster's history. It returns nil if the cluster does not record.
func (f *Folder) Recorder(name string) (*histories.Recorder, error) {
	if !f.Record {
		return nil, nil
	}
	if err := os.MkdirAll(f.HistoryPath(), 0o700); err != nil {
		return nil, err
	}
	header := histories.Header{Recorder: "handoff", Model: "kv", Parameters: map[string]string{"cluster": f.ID}}
	if f.Find(name) != nil { // only members lift their logical clocks
		host, _ := os.Hostname()
		header.TimeOfDay = cmp.Or(host, "the host of "+name)
	}
	return histories.Join(f.HistoryPath(), name, header)
}

// DataPath returns the folder of a member's store.
func (f *Folder) DataPath(name string) string { return f.file("data", name) }

// TaskPath returns the folder in which a node's tasks run.
func (f *Folder) TaskPath(name string) string { return f.file("tasks", name) }

// LogPath returns the file to which a member of a local cluster logs.
func (f *Folder) LogPath(name string) string { return f.file("logs", name+".log") }

// HistoryPath returns the folder of the recorded history.
func (f *Folder) HistoryPath() string { return f.file("histories") }

func (f *Folder) file(names ...string) string { return filepath.Join(f.Path, filepath.Join(names...)) }
