package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/handoff-protocols/handoff/impl/credentials"
)

const authorityFile = "authority.pem"

// Credential reads the credential of a member, of [Client], of [Admin], or of another client.
func (f *Folder) Credential(name string) (*credentials.Credential, error) {
	if err := credentials.ValidateName(name); err != nil {
		return nil, err
	}
	return credentials.Load(f.CredentialPath(name))
}

// CredentialPath returns the file of a credential.
func (f *Folder) CredentialPath(name string) string { return f.file("credentials", name+".pem") }

// IssueClient makes a credential for another client.
func (f *Folder) IssueClient(name string) error {
	if _, err := os.Stat(f.CredentialPath(name)); err == nil || f.Find(name) != nil {
		return fmt.Errorf("the name %q is taken", name)
	}
	return f.issueNew(credentials.Identity{Role: credentials.Client, Name: name})
}

func (f *Folder) issueNew(id credentials.Identity) error {
	authority, err := f.authority()
	if err != nil {
		return err
	}
	return f.issue(authority, id)
}

// Renew issues every credential in the folder again, with a new key and a new life.
func (f *Folder) Renew() error {
	authority, err := f.authority()
	if err != nil {
		return err
	}
	return f.issueAll(authority)
}

// Rotate takes the next of the three steps that replace the authority, renews every credential,
// and returns how far the rotation has come. Every process must load its new credential before the
// next step.
func (f *Folder) Rotate() (credentials.Stage, error) {
	authority, err := f.authority()
	if err != nil {
		return "", err
	}
	switch authority.Stage() {
	case credentials.Settled:
		authority, err = authority.TrustNext()
	case credentials.TrustingNext:
		authority, err = authority.SignWithNext()
	case credentials.SigningWithNext:
		authority, err = authority.DropOld()
	}
	if err != nil {
		return "", err
	}
	return authority.Stage(), f.issueAll(authority)
}

func (f *Folder) authority() (*credentials.Authority, error) {
	authority, err := credentials.LoadAuthority(f.file(authorityFile))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s: use the folder in which the cluster was made", f.Path, authorityFile)
	}
	return authority, err
}

func (f *Folder) issueAll(authority *credentials.Authority) error {
	err := authority.Save(f.file(authorityFile))
	for _, id := range f.holders() {
		if err == nil {
			err = f.issue(authority, id)
		}
	}
	return err
}

// holders returns the present members, the administrator, and every client that has a credential here.
func (f *Folder) holders() []credentials.Identity {
	holders := []credentials.Identity{{Role: credentials.Admin, Name: Admin}, {Role: credentials.Client, Name: Client}}
	for _, member := range f.Present() {
		holders = append(holders, member.Identity())
	}
	files, _ := os.ReadDir(f.file("credentials")) // there are none at first
	for _, file := range files {
		if name, isPEM := strings.CutSuffix(file.Name(), ".pem"); isPEM && name != Admin && name != Client && f.Find(name) == nil {
			holders = append(holders, credentials.Identity{Role: credentials.Client, Name: name})
		}
	}
	return holders
}

func (f *Folder) issue(authority *credentials.Authority, id credentials.Identity) error {
	credential, err := authority.Issue(id, 0)
	if err != nil {
		return err
	}
	return f.saveCredential(credential)
}

func (f *Folder) saveCredential(credential *credentials.Credential) error {
	path := f.CredentialPath(credential.Identity().Name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return credential.Save(path)
}
