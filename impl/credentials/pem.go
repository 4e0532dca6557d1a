package credentials

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
)

// The types of PEM block. Files end with the key that they cannot do without,
// so that one cut short between two blocks is refused too.
const (
	rootBlock        = "HANDOFF AUTHORITY"
	nextKeyBlock     = "HANDOFF NEXT AUTHORITY KEY"
	rootKeyBlock     = "HANDOFF AUTHORITY KEY"
	delegateBlock    = "HANDOFF DELEGATE"
	delegateKeyBlock = "HANDOFF DELEGATE KEY"
	chainBlock       = "CERTIFICATE"
	keyBlock         = "PRIVATE KEY"
)

// maxSize bounds a PEM text. Real ones have about 3 KiB.
const maxSize = 64 << 10

// PEM returns the credential as text, private key included.
func (c *Credential) PEM() []byte {
	text := appendCerts(nil, rootBlock, c.roots...)
	if c.delegate.key != nil {
		text = appendCerts(text, delegateBlock, c.delegate.cert)
		text = appendBlock(text, delegateKeyBlock, c.delegate.key.der())
	}
	text = appendCerts(text, chainBlock, c.chain...)
	return appendBlock(text, keyBlock, c.key.der())
}

// Parse reads what [Credential.PEM] wrote. It refuses a damaged or expired credential.
func Parse(text []byte) (*Credential, error) {
	parts, err := decode(text)
	switch {
	case err != nil:
		return nil, fmt.Errorf("the credential %w: %w", ErrDamaged, err)
	case parts.keys[rootKeyBlock] != nil:
		return nil, errors.New("this is a cluster's authority, not a credential: issue one from it")
	case parts.keys[keyBlock] == nil:
		return nil, fmt.Errorf("the credential %w: it has no private key", ErrDamaged)
	}
	c := &Credential{key: parts.keys[keyBlock], chain: parts.certs[chainBlock], roots: parts.certs[rootBlock]}
	if delegates := parts.certs[delegateBlock]; len(delegates) == 1 {
		c.delegate = issuer{delegates[0], parts.keys[delegateKeyBlock]}
	}
	return c.checked()
}

func (a *Authority) pem() []byte {
	text := appendCerts(nil, rootBlock, a.roots()...)
	if a.other.key != nil {
		text = appendBlock(text, nextKeyBlock, a.other.key.der())
	}
	return appendBlock(text, rootKeyBlock, a.signer.key.der())
}

func parseAuthority(text []byte) (*Authority, error) {
	parts, err := decode(text)
	if err != nil {
		return nil, fmt.Errorf("the authority %w: %w", ErrDamaged, err)
	}
	if parts.keys[keyBlock] != nil {
		return nil, errors.New("this is a credential, not a cluster's authority")
	}
	roots, key, next := parts.certs[rootBlock], parts.keys[rootKeyBlock], parts.keys[nextKeyBlock]
	if key == nil || len(roots) == 0 || len(roots) > 2 || !key.matches(roots[0]) ||
		next != nil && (len(roots) != 2 || !next.matches(roots[1])) {
		return nil, fmt.Errorf("the authority %w: its keys do not match its certificates", ErrDamaged)
	}
	a := &Authority{signer: issuer{roots[0], key}}
	if len(roots) == 2 {
		a.other = issuer{roots[1], next}
	}
	return a, nil
}

func appendBlock(text []byte, blockType string, der []byte) []byte {
	return append(text, pem.EncodeToMemory(&pem.Block{Type: blockType, Bytes: der})...)
}

func appendCerts(text []byte, blockType string, certs ...*x509.Certificate) []byte {
	for _, cert := range certs {
		text = appendBlock(text, blockType, cert.Raw)
	}
	return text
}

// contents holds the blocks of a PEM text by their type.
type contents struct {
	certs map[string][]*x509.Certificate
	keys  map[string]secret
}

func decode(text []byte) (contents, error) {
	parts := contents{certs: map[string][]*x509.Certificate{}, keys: map[string]secret{}}
	if len(text) > maxSize {
		return parts, fmt.Errorf("it is larger than %d KiB", maxSize>>10)
	}
	text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
	blocks := 0
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		blocks++
		if err := parts.add(block); err != nil {
			return parts, fmt.Errorf("block %d: %w", blocks, err)
		}
	}
	// pem.Decode passes over a broken block in silence.
	if blocks != max(bytes.Count(text, []byte("-----BEGIN")), bytes.Count(text, []byte("-----END"))) {
		return parts, errors.New("a PEM block is cut short or garbled")
	}
	if blocks == 0 {
		return parts, errors.New("it holds no PEM block")
	}
	return parts, nil
}

func (c contents) add(block *pem.Block) (err error) {
	switch block.Type {
	case keyBlock, delegateKeyBlock, rootKeyBlock, nextKeyBlock:
		if c.keys[block.Type] != nil {
			return errors.New("a second key of the same kind")
		}
		c.keys[block.Type], err = parseSecret(block.Bytes)
		return err
	case chainBlock, delegateBlock, rootBlock:
		cert, err := x509.ParseCertificate(block.Bytes)
		if err != nil || block.Type == rootBlock && cert.CheckSignatureFrom(cert) != nil {
			return errors.New("not a valid certificate")
		}
		c.certs[block.Type] = append(c.certs[block.Type], cert)
		return nil
	default:
		return errors.New("unknown type of block")
	}
}
