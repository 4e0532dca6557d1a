package credentials

import (
	"crypto/ed25519"
	"errors"
	"fmt"
	"time"
)

// How long an exported credential lasts.
const (
	DefaultExportLife = 7 * 24 * time.Hour
	MaxExportLife     = 365 * 24 * time.Hour
)

// A Request is the client's side of exporting a credential. The client sends
// [Request.PublicKey] to a master, which answers with [Credential.Grant], and
// passes that answer to [Request.Assemble]. The private key never travels.
type Request struct{ key secret }

// NewRequest makes the key of a credential to be exported.
func NewRequest() *Request { return &Request{key: newSecret()} }

// PublicKey returns the half of the key that a master signs.
func (r *Request) PublicKey() []byte { return r.key.public() }

// Assemble joins the request's key with a master's grant.
func (r *Request) Assemble(grant []byte) (*Credential, error) {
	parts, err := decode(grant)
	if err != nil {
		return nil, fmt.Errorf("the grant %w: %w", ErrDamaged, err)
	}
	c := &Credential{key: r.key, chain: parts.certs[chainBlock], roots: parts.certs[rootBlock]}
	return c.checked()
}

// Grant signs publicKey as a client with the requester's name. Only a master's
// credential can. A life of zero means [DefaultExportLife]; the result never
// outlives the requester's certificate or the master's. It holds no secret.
func (c *Credential) Grant(publicKey []byte, requester Holder, life time.Duration) ([]byte, error) {
	id := Identity{Role: Client, Name: requester.Identity.Name}
	expiry, err := expiryAfter(life, DefaultExportLife)
	if err := errors.Join(id.Validate(), err); err != nil {
		return nil, err
	}
	switch {
	case c.delegate.key == nil:
		return nil, fmt.Errorf("%v cannot sign credentials: only a master can", c.Identity())
	case len(publicKey) != ed25519.PublicKeySize:
		return nil, fmt.Errorf("a public key has %d bytes, not %d", ed25519.PublicKeySize, len(publicKey))
	case life > MaxExportLife:
		return nil, fmt.Errorf("an exported credential lasts at most %v, not %v", MaxExportLife, life)
	case time.Now().After(requester.Expiry):
		return nil, fmt.Errorf("the requester's credential %w", expiredAt(requester.Expiry))
	}
	leaf, err := c.delegate.sign(leafTemplate(id, earliest(expiry, requester.Expiry)), publicKey)
	if err != nil {
		return nil, err
	}
	grant := appendCerts(nil, rootBlock, c.roots...)
	return appendCerts(grant, chainBlock, leaf, c.delegate.cert), nil
}
