package credentials

import (
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"regexp"
)

// A Role says what the holder of a credential may do.
type Role string

// The roles in a cluster.
const (
	Master Role = "master"
	Node   Role = "node"
	Client Role = "client"
	Admin  Role = "admin"
)

// IsMember reports whether the role is that of a server: a master or a node.
func (r Role) IsMember() bool { return r == Master || r == Node }

// An Identity is what a certificate says about its holder.
type Identity struct {
	Role  Role
	Name  string
	Group string // a node's replica group; empty for every other role
}

// String describes the identity, as in "node n1 of group g1".
func (id Identity) String() string {
	if id.Group != "" {
		return fmt.Sprintf("%s %s of group %s", id.Role, id.Name, id.Group)
	}
	return fmt.Sprintf("%s %s", id.Role, id.Name)
}

// Validate says why the identity cannot be put in a certificate, if it cannot.
func (id Identity) Validate() error {
	switch id.Role {
	case Node:
		if err := ValidateName(id.Group); err != nil {
			return fmt.Errorf("a node's group: %w", err)
		}
	case Master, Client, Admin:
		if id.Group != "" {
			return errors.New("only a node has a group")
		}
	default:
		return fmt.Errorf("unknown role %.70q: use master, node, client or admin", string(id.Role))
	}
	return ValidateName(id.Name)
}

// Lower case only, since some file systems do not tell the cases apart.
var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9._-]{0,62}$`)

// ValidateName accepts the names of members, groups and clients. They are safe
// in file names and on terminals.
func ValidateName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("invalid name %.70q: use 1 to 63 of a-z, 0-9, '.', '_' and '-', starting with a letter or digit", name)
	}
	return nil
}

func (id Identity) subject() pkix.Name {
	subject := pkix.Name{CommonName: id.Name, OrganizationalUnit: []string{string(id.Role)}}
	if id.Group != "" {
		subject.Organization = []string{id.Group}
	}
	return subject
}

func identityOf(subject pkix.Name) (Identity, error) {
	if len(subject.OrganizationalUnit) != 1 || len(subject.Organization) > 1 {
		return Identity{}, errors.New("it does not name one role and at most one group")
	}
	id := Identity{Role: Role(subject.OrganizationalUnit[0]), Name: subject.CommonName}
	if len(subject.Organization) == 1 {
		id.Group = subject.Organization[0]
	}
	return id, id.Validate()
}
