package credentials

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"time"
)

// clockSkew is how far a verifier's clock may be behind the issuer's.
const clockSkew = time.Hour

// A secret is a private key. It is a function so that no printer or encoder can
// reach the key by reflection.
type secret func() ed25519.PrivateKey

func newSecret() secret {
	seed := make([]byte, ed25519.SeedSize)
	rand.Read(seed)
	return conceal(ed25519.NewKeyFromSeed(seed))
}

func conceal(key ed25519.PrivateKey) secret {
	return func() ed25519.PrivateKey { return key }
}

func (s secret) public() ed25519.PublicKey { return s().Public().(ed25519.PublicKey) }

func (s secret) matches(cert *x509.Certificate) bool { return s.public().Equal(cert.PublicKey) }

func (s secret) der() []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(s()) // fails only for unknown types of key
	return der
}

func parseSecret(der []byte) (secret, error) {
	parsed, err := x509.ParsePKCS8PrivateKey(der)
	key, ok := parsed.(ed25519.PrivateKey)
	if err != nil || !ok {
		// The parser's error could quote the key.
		return nil, errors.New("a private key is not a valid Ed25519 key")
	}
	return conceal(key), nil
}

// An issuer is a root or delegate authority.
type issuer struct {
	cert *x509.Certificate
	key  secret
}

// sign makes a certificate that never outlives its issuer.
func (i issuer) sign(template *x509.Certificate, key ed25519.PublicKey) (*x509.Certificate, error) {
	if time.Now().After(i.cert.NotAfter) {
		return nil, fmt.Errorf("the issuing authority %w", expiredAt(i.cert.NotAfter))
	}
	template.NotAfter = earliest(template.NotAfter, i.cert.NotAfter)
	der, err := x509.CreateCertificate(rand.Reader, template, i.cert, key, i.key())
	if err != nil {
		return nil, fmt.Errorf("signing a certificate: %w", err)
	}
	return x509.ParseCertificate(der)
}

func leafTemplate(id Identity, expiry time.Time) *x509.Certificate {
	usages := []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}
	if id.Role.IsMember() {
		usages = append(usages, x509.ExtKeyUsageServerAuth)
	}
	return &x509.Certificate{
		Subject:               id.subject(),
		NotBefore:             time.Now().Add(-clockSkew),
		NotAfter:              expiry,
		KeyUsage:              x509.KeyUsageDigitalSignature,
		ExtKeyUsage:           usages,
		BasicConstraintsValid: true,
	}
}

// issuerTemplate describes an authority that may have depth others below it.
func issuerTemplate(name string, depth int, expiry time.Time) *x509.Certificate {
	return &x509.Certificate{
		Subject:               pkix.Name{CommonName: name},
		NotBefore:             time.Now().Add(-clockSkew),
		NotAfter:              expiry,
		KeyUsage:              x509.KeyUsageCertSign,
		BasicConstraintsValid: true,
		IsCA:                  true,
		MaxPathLen:            depth,
		MaxPathLenZero:        depth == 0,
	}
}

// expiryAfter returns when a life that starts now ends. Zero asks for the default.
func expiryAfter(life, byDefault time.Duration) (time.Time, error) {
	if life == 0 {
		life = byDefault
	}
	if life < time.Second {
		return time.Time{}, fmt.Errorf("a credential's life must be at least a second, not %v", life)
	}
	return time.Now().Add(life), nil
}

func earliest(a, b time.Time) time.Time {
	if b.Before(a) {
		return b
	}
	return a
}
