package credentials

import (
	"crypto/rand"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// How long certificates last.
const (
	AuthorityLife = 20 * 365 * 24 * time.Hour
	DefaultLife   = 5 * 365 * 24 * time.Hour
)

// An Authority issues a cluster's credentials. It holds the root key, which no
// running process needs: it stays with the operator. It is immutable.
//
// To replace the root without downtime, take three steps: [Authority.TrustNext],
// [Authority.SignWithNext] and [Authority.DropOld]. After each, save the
// authority, reissue every credential and have every process reload its own.
type Authority struct {
	signer issuer
	// The root on its way in (with its key) or out (without), during a rotation.
	other issuer
}

// NewAuthority makes the authority of a new cluster, from a random key.
func NewAuthority() (*Authority, error) {
	root, err := newRoot()
	if err != nil {
		return nil, err
	}
	return &Authority{signer: root}, nil
}

func newRoot() (issuer, error) {
	key := newSecret()
	template := issuerTemplate("handoff authority "+rand.Text()[:12], 1, time.Now().Add(AuthorityLife))
	cert, err := issuer{template, key}.sign(template, key.public())
	return issuer{cert, key}, err
}

// Issue makes a credential with a fresh key. A life of zero means [DefaultLife].
// To renew a credential, issue another for the same identity.
func (a *Authority) Issue(id Identity, life time.Duration) (*Credential, error) {
	expiry, err := expiryAfter(life, DefaultLife)
	if err := errors.Join(id.Validate(), err); err != nil {
		return nil, err
	}
	key := newSecret()
	leaf, err := a.signer.sign(leafTemplate(id, expiry), key.public())
	if err != nil {
		return nil, err
	}
	c := &Credential{key: key, chain: []*x509.Certificate{leaf}, roots: a.roots()}
	if id.Role == Master {
		c.delegate.key = newSecret()
		c.delegate.cert, err = a.signer.sign(issuerTemplate("handoff delegate "+id.Name, 0, expiry), c.delegate.key.public())
		if err != nil {
			return nil, err
		}
	}
	return c.checked()
}

// TrustNext is the first step of a rotation. It makes a new root, which
// credentials issued from now on trust beside the old one that signs them.
func (a *Authority) TrustNext() (*Authority, error) {
	if err := a.expect(Settled); err != nil {
		return nil, err
	}
	next, err := newRoot()
	if err != nil {
		return nil, err
	}
	return &Authority{signer: a.signer, other: next}, nil
}

// SignWithNext is the second step. The new root signs; the old is still trusted.
func (a *Authority) SignWithNext() (*Authority, error) {
	if err := a.expect(TrustingNext); err != nil {
		return nil, err
	}
	return &Authority{signer: a.other, other: issuer{cert: a.signer.cert}}, nil
}

// DropOld is the last step. Credentials issued from now on refuse all that the
// old root signed, exported credentials included.
func (a *Authority) DropOld() (*Authority, error) {
	if err := a.expect(SigningWithNext); err != nil {
		return nil, err
	}
	return &Authority{signer: a.signer}, nil
}

// A Stage says how far the rotation of an authority has come.
type Stage string

// The stages, in the order of a rotation.
const (
	Settled         Stage = "not rotating"
	TrustingNext    Stage = "signing with the old root and trusting both"
	SigningWithNext Stage = "signing with the new root and trusting both"
)

// Stage returns how far the authority's rotation has come.
func (a *Authority) Stage() Stage {
	switch {
	case a.other.cert == nil:
		return Settled
	case a.other.key != nil:
		return TrustingNext
	default:
		return SigningWithNext
	}
}

func (a *Authority) expect(stage Stage) error {
	if a.Stage() != stage {
		return fmt.Errorf("this step of a rotation is for an authority that is %s, but this one is %s", stage, a.Stage())
	}
	return nil
}

func (a *Authority) roots() []*x509.Certificate {
	if a.other.cert == nil {
		return []*x509.Certificate{a.signer.cert}
	}
	return []*x509.Certificate{a.signer.cert, a.other.cert}
}

// String names the signing root. It shows no secret.
func (a *Authority) String() string { return a.signer.cert.Subject.CommonName }

// LogValue is the same as String.
func (a *Authority) LogValue() slog.Value { return slog.StringValue(a.String()) }
