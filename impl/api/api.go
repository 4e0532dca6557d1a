// Package api holds what a cluster and its clients both know: the limits, the errors, and the
// descriptions of tables, tasks and the cluster itself.
package api

import (
	"errors"
	"fmt"
	"net"
	"regexp"
	"strconv"
)

// The limits on data, in bytes.
const (
	MaxKey   = 4 << 10
	MaxValue = 1_000_000
)

// Every error of a call is exactly one of these two, by [errors.Is].
var (
	// ErrNotApplied says that the call has had no effect and never will.
	ErrNotApplied = errors.New("not applied")
	// ErrUnknown says that the call may have had its effect, or may yet.
	ErrUnknown = errors.New("outcome unknown")
)

// The causes, which an error may have as well. So may it have its context's error.
var (
	ErrNotFound = errors.New("not found")
	ErrNoTable  = errors.New("no such table")
	ErrExists   = errors.New("already exists")
	// ErrMismatch says that a compare-and-set found another value.
	ErrMismatch = errors.New("the value is not the expected one")
	// ErrLimit says that something is too large, or that there are too many.
	ErrLimit = errors.New("past a limit")
	// ErrInvalid says that the request is malformed, or out of place just now.
	ErrInvalid = errors.New("invalid request")
	// ErrDenied says that the credential is not accepted, or does not allow the call.
	ErrDenied = errors.New("denied")
)

// Masters is the name of the group that the masters form. No member or other group may have it.
const Masters = "masters"

// Member is a master or a node.
type Member struct {
	Name    string `json:"name"`
	Group   string `json:"group"`
	Address string `json:"address"`
}

// IsMaster reports whether the member is one of the masters.
func (m Member) IsMaster() bool { return m.Group == Masters }

var validHost = regexp.MustCompile(`^[\w.:%-]{0,253}$`)

// SplitAddress returns the two parts of an address at which a member can be reached.
func SplitAddress(address string) (host, port string, err error) {
	host, port, err = net.SplitHostPort(address)
	if number, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil || number == 0 || !validHost.MatchString(host) {
		return "", "", fmt.Errorf("an address must be HOST:PORT, not %.80q", address)
	}
	return host, port, nil
}

// CheckAddress returns an error unless the member's address is a host and a port.
func (m Member) CheckAddress() error {
	if _, _, err := SplitAddress(m.Address); err != nil {
		return fmt.Errorf("%s: %w", m.Name, err)
	}
	return nil
}

// Schema is the cluster's tables, in the order of their names.
type Schema struct {
	Version uint64   `json:"version"`
	Tables  []string `json:"tables"`
}
