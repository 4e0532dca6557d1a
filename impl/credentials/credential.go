// Package credentials is a cluster's own certificate authority.
//
// An operator makes one [Authority] for a cluster and issues a [Credential] to
// each master, node, client and administrator. A credential proves an
// [Identity] and tells which authorities to trust. There is no default secret.
//
// A master's credential can also sign for clients, and only for them. That is
// how a client exports a credential without the operator: see [Request].
package credentials

import (
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"time"
)

// Why a credential or a certificate is refused, for [errors.Is].
var (
	ErrDamaged   = errors.New("is damaged")
	ErrExpired   = errors.New("expired")
	ErrExposed   = errors.New("is open to other users")
	ErrUntrusted = errors.New("is not trusted")
)

// A Credential is a private key, its certificate chain and the authorities that
// its holder trusts. It is immutable.
type Credential struct {
	key      secret
	chain    []*x509.Certificate // the leaf, then the delegate that signed it, if one did
	roots    []*x509.Certificate
	delegate issuer // a master's only
	holder   Holder
}

// A Holder is the verified owner of a certificate.
type Holder struct {
	Identity Identity
	Expiry   time.Time // the earliest in the chain
}

// Identity returns whose credential this is.
func (c *Credential) Identity() Identity { return c.holder.Identity }

// Expiry returns when the credential stops working.
func (c *Credential) Expiry() time.Time { return c.holder.Expiry }

// String gives the identity and the expiry. It shows no secret.
func (c *Credential) String() string {
	return fmt.Sprintf("%v, valid until %s", c.Identity(), timestamp(c.Expiry()))
}

// LogValue is the same as String.
func (c *Credential) LogValue() slog.Value { return slog.StringValue(c.String()) }

// Certificate returns what to present in a TLS handshake, private key included.
func (c *Credential) Certificate() *tls.Certificate {
	cert := &tls.Certificate{PrivateKey: c.key(), Leaf: c.chain[0]}
	for _, link := range c.chain {
		cert.Certificate = append(cert.Certificate, link.Raw)
	}
	return cert
}

// Verify returns the holder of a chain, leaf first, if it is valid now and comes
// from an authority that c trusts. The caller must know, as TLS does, that the
// other side has the leaf's key.
func (c *Credential) Verify(chain []*x509.Certificate) (Holder, error) {
	holder, err := c.verify(chain)
	if err != nil {
		return Holder{}, fmt.Errorf("the certificate %w", err)
	}
	return holder, nil
}

func (c *Credential) verify(chain []*x509.Certificate) (Holder, error) {
	if len(chain) == 0 || len(chain) > 2 || chain[0].IsCA {
		return Holder{}, fmt.Errorf("%w: it is not one leaf with at most one delegate", ErrUntrusted)
	}
	path, err := c.pathToRoot(chain)
	if err != nil {
		return Holder{}, err
	}
	id, err := identityOf(path[0].Subject)
	if err != nil {
		return Holder{}, fmt.Errorf("%w: %w", ErrUntrusted, err)
	}
	if delegated := len(path) > 2; delegated && id.Role != Client {
		return Holder{}, fmt.Errorf("%w: it claims to be %v, but a master may sign only for clients", ErrUntrusted, id)
	}
	holder := Holder{Identity: id, Expiry: path[0].NotAfter}
	for _, cert := range path[1:] {
		holder.Expiry = earliest(holder.Expiry, cert.NotAfter)
	}
	return holder, nil
}

func (c *Credential) pathToRoot(chain []*x509.Certificate) ([]*x509.Certificate, error) {
	now := time.Now()
	for _, cert := range chain {
		if now.After(cert.NotAfter) {
			return nil, expiredAt(cert.NotAfter)
		}
		if now.Before(cert.NotBefore) {
			return nil, fmt.Errorf("%w before %s: check this host's clock", ErrUntrusted, timestamp(cert.NotBefore))
		}
	}
	paths, err := chain[0].Verify(x509.VerifyOptions{
		Roots:         poolOf(c.roots),
		Intermediates: poolOf(chain[1:]),
		CurrentTime:   now,
		KeyUsages:     []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	})
	if err != nil {
		return nil, fmt.Errorf("%w: it is from another cluster, or from an authority that was replaced", ErrUntrusted)
	}
	return paths[0], nil
}

// checked completes a credential whose parts fit together and are valid now.
func (c *Credential) checked() (*Credential, error) {
	holder, err := c.verify(c.chain)
	if errors.Is(err, ErrExpired) {
		return nil, fmt.Errorf("the credential %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("the credential %w: its own certificate %w", ErrDamaged, err)
	}
	if !c.key.matches(c.chain[0]) {
		return nil, fmt.Errorf("the credential %w: its key does not match its certificate", ErrDamaged)
	}
	if (holder.Identity.Role == Master) != c.hasSoundDelegate() {
		return nil, fmt.Errorf("the credential %w: a master, and only a master, holds a valid delegate authority", ErrDamaged)
	}
	c.holder = holder
	return c, nil
}

func (c *Credential) hasSoundDelegate() bool {
	if c.delegate.cert == nil || c.delegate.key == nil || !c.delegate.key.matches(c.delegate.cert) {
		return false
	}
	_, err := c.pathToRoot([]*x509.Certificate{c.delegate.cert})
	return err == nil
}

func poolOf(certs []*x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	for _, cert := range certs {
		pool.AddCert(cert)
	}
	return pool
}

func expiredAt(t time.Time) error { return fmt.Errorf("%w at %s", ErrExpired, timestamp(t)) }

func timestamp(t time.Time) string { return t.UTC().Format(time.RFC3339) }
