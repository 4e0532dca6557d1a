package credentials

import (
	"bytes"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

var (
	m1  = Identity{Role: Master, Name: "m1"}
	n1  = Identity{Role: Node, Name: "n1", Group: "g1"}
	app = Identity{Role: Client, Name: "app"}
	ops = Identity{Role: Admin, Name: "ops"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func export(master *Credential, requester Holder, life time.Duration) (*Credential, error) {
	request := NewRequest()
	grant, err := master.Grant(request.PublicKey(), requester, life)
	if err != nil {
		return nil, err
	}
	return request.Assemble(grant)
}

func TestOnlyTheOwnClusterIsTrusted(t *testing.T) {
	ours, theirs := must(NewAuthority()), must(NewAuthority())
	verifier := must(ours.Issue(n1, 0))
	for _, id := range []Identity{m1, n1, app, ops} {
		if holder, err := verifier.Verify(must(ours.Issue(id, 0)).chain); err != nil || holder.Identity != id {
			t.Errorf("%v: got %v, %v", id, holder, err)
		}
		foreign := must(theirs.Issue(id, 0))
		for _, chain := range [][]*x509.Certificate{nil, foreign.chain, {foreign.chain[0], theirs.signer.cert}, ours.roots()} {
			if _, err := verifier.Verify(chain); !errors.Is(err, ErrUntrusted) {
				t.Errorf("foreign %v: got %v", id, err)
			}
		}
	}
}

func TestInvalidIdentities(t *testing.T) {
	invalid := []Identity{{Role: "root", Name: "a"}, {Role: Node, Name: "a"}, {Role: Client, Name: "a", Group: "g"}}
	for _, name := range []string{"", "..", "-f", "a/b", "a b", "a#1", "Upper", "a\n", "\x1b[2J", "é", strings.Repeat("a", 64)} {
		invalid = append(invalid, Identity{Role: Client, Name: name}, Identity{Role: Node, Name: "n", Group: name})
	}
	authority := must(NewAuthority())
	for _, id := range invalid {
		if _, err := authority.Issue(id, 0); err == nil || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("%q: got %q", id, err)
		}
	}
}

func TestDelegateSignsOnlyForClients(t *testing.T) {
	master := must(must(NewAuthority()).Issue(m1, 0))
	expiry, key := time.Now().Add(time.Hour), newSecret()
	for _, id := range []Identity{m1, n1, app, ops} {
		leaf := must(master.delegate.sign(leafTemplate(id, expiry), key.public()))
		if _, err := master.Verify([]*x509.Certificate{leaf, master.delegate.cert}); (err == nil) != (id == app) {
			t.Errorf("%v: got %v", id, err)
		}
	}
	// An ordinary key signs nothing at all.
	leaf := must(issuer{master.chain[0], master.key}.sign(leafTemplate(app, expiry), key.public()))
	if _, err := master.Verify([]*x509.Certificate{leaf, master.chain[0]}); !errors.Is(err, ErrUntrusted) {
		t.Errorf("signed by a leaf: got %v", err)
	}
}

func TestExportedLife(t *testing.T) {
	const day = 24 * time.Hour
	synctest.Test(t, func(t *testing.T) {
		authority := must(NewAuthority())
		for _, c := range []struct{ master, requester, asked, want time.Duration }{
			{99 * day, 99 * day, 0, 7 * day},
			{99 * day, 99 * day, 30 * day, 30 * day},
			{99 * day, day, 0, day},
			{2 * day, 99 * day, 0, 2 * day},
		} {
			got := must(export(must(authority.Issue(m1, c.master)), must(authority.Issue(app, c.requester)).holder, c.asked))
			if life := time.Until(must(Parse(got.PEM())).Expiry()); life != c.want {
				t.Errorf("%+v: got %v", c, life)
			}
		}
	})
}

func TestExportRefusals(t *testing.T) {
	authority := must(NewAuthority())
	master, node := must(authority.Issue(m1, 0)), must(authority.Issue(n1, 0))
	key, valid := NewRequest().PublicKey(), Holder{app, time.Now().Add(time.Hour)}
	refused := func(want string) func([]byte, error) {
		return func(_ []byte, err error) {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	refused("only a master")(node.Grant(key, valid, 0))
	refused("32 bytes")(master.Grant(key[1:], valid, 0))
	refused("at most")(master.Grant(key, valid, MaxExportLife+1))
	refused("at least")(master.Grant(key, valid, -time.Hour))
	refused("expired")(master.Grant(key, Holder{Identity: app}, 0))
	if _, err := NewRequest().Assemble(must(master.Grant(key, valid, 0))); !errors.Is(err, ErrDamaged) {
		t.Errorf("a grant for another key: got %v", err)
	}
}

func TestExpiry(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		authority := must(NewAuthority())
		verifier, brief := must(authority.Issue(m1, 0)), must(authority.Issue(app, time.Hour))
		time.Sleep(time.Hour + time.Second)
		if _, err := verifier.Verify(brief.chain); !errors.Is(err, ErrExpired) {
			t.Errorf("Verify: got %v", err)
		}
		if _, err := Parse(brief.PEM()); fmt.Sprint(err) != "the credential expired at 2000-01-01T01:00:00Z" {
			t.Errorf("Parse: got %v", err)
		}
	})
}

func TestRotationKeepsNeighbouringStepsTalking(t *testing.T) {
	trusts := func(a, b *Credential) bool {
		_, err := a.Verify(b.chain)
		return err == nil
	}
	steps := []func(*Authority) (*Authority, error){(*Authority).TrustNext, (*Authority).SignWithNext, (*Authority).DropOld}
	authority := must(NewAuthority())
	first := must(authority.Issue(m1, 0))
	before := first
	for i, step := range steps {
		if _, err := steps[(i+1)%3](authority); err == nil {
			t.Errorf("step %d could be skipped", i+1)
		}
		authority = must(parseAuthority(must(step(authority)).pem()))
		after := must(Parse(must(authority.Issue(m1, 0)).PEM()))
		if !trusts(before, after) || !trusts(after, before) {
			t.Errorf("step %d splits the cluster", i+1)
		}
		before = after
	}
	if trusts(before, first) || authority.Stage() != Settled {
		t.Error("the old root is still trusted")
	}
}

func TestSecretsAreNotPrinted(t *testing.T) {
	authority, request := must(NewAuthority()), NewRequest()
	master := must(authority.Issue(m1, 0))
	var out bytes.Buffer
	for _, value := range []any{authority, *authority, master, *master, request, *request} {
		for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%x", "%d"} {
			fmt.Fprintf(&out, verb, value)
		}
		slog.New(slog.NewTextHandler(&out, nil)).Info("", "value", value)
		slog.New(slog.NewJSONHandler(&out, nil)).Info("", "value", value)
	}
	for _, key := range []secret{authority.signer.key, master.key, master.delegate.key, request.key} {
		seed := key().Seed()[:12]
		for _, form := range []string{
			string(seed), fmt.Sprintf("%x", seed), strings.Trim(fmt.Sprintf("%d", seed), "[]"), base64.StdEncoding.EncodeToString(seed),
		} {
			if strings.Contains(out.String(), form) {
				t.Errorf("printed a key as %q", form)
			}
		}
	}
}
