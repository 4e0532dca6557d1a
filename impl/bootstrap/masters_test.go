package bootstrap

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func leader(config Config) (*Masters, *MasterEffects) {
	m, fx := NewMasters("m0", config, Schema{}, 0), new(MasterEffects)
	m.Lead(fx)
	return m, fx
}

func drop(name string) Change { return Change{Table: Table{Name: name}, Drop: true} }

func TestChangesAreChecked(t *testing.T) {
	m, fx := leader(DefaultConfig())
	for _, c := range []struct {
		change  Change
		version Version
		err     error
	}{
		{create("a"), 1, nil},
		{create("a"), 1, ErrTableExists},
		{drop("b"), 1, ErrNoTable},
		{drop("a"), 2, nil},
		{create("a"), 3, nil},
		{create(""), 3, ErrBadName},
		{create("a\x1b[2J"), 3, ErrBadName},
		{create("\xff"), 3, ErrBadName},
		{create(strings.Repeat("x", MaxNameBytes+1)), 3, ErrBadName},
		{Change{Table: Table{Name: "b", Definition: strings.Repeat("x", MaxDefinitionBytes+1)}}, 3, ErrBadDefinition},
		{create("übrig 表"), 4, nil},
	} {
		version, err := m.Apply(c.change, fx)
		wantError(t, err, c.err)
		equal(t, fmt.Sprintf("the version after %q", c.change.Name), version, c.version)
	}
	equal(t, "the schema", m.Schema(), Schema{Version: 4, Tables: []Table{{Name: "a", Created: 3}, {Name: "übrig 表", Created: 4}}})
	equal(t, "updates to the store", len(fx.Store), 4)
}

func TestFullSchemaRefusesOnlyCreates(t *testing.T) {
	m, fx := leader(DefaultConfig())
	for i := range MaxTables {
		_, err := m.Apply(create(fmt.Sprint(i)), fx)
		wantError(t, err, nil)
		fx.Reset()
	}
	_, err := m.Apply(create("one more"), fx)
	wantError(t, err, ErrTooManyTables)
	_, err = m.Apply(drop("7"), fx)
	wantError(t, err, nil)
}

func TestReadsShareAQuorumAndWaitForTheLog(t *testing.T) {
	m, fx := leader(DefaultConfig())
	for id := range ReadID(3) {
		wantError(t, m.Read(id, fx), nil)
		equal(t, "asks a quorum", fx.Confirm, id == 0)
		fx.Reset()
	}
	m.Confirmed(7, fx)
	m.Advance(6, fx)
	equal(t, "reads ready before the log is applied", len(fx.Ready), 0)
	m.Advance(7, fx)
	equal(t, "ready reads", fx.Ready, []ReadID{0})
	equal(t, "asks a quorum again", fx.Confirm, true)
	fx.Reset()
	m.Confirmed(7, fx)
	equal(t, "ready reads", fx.Ready, []ReadID{1, 2})
}

func TestWaitingReadsAreBoundedAndRefusedWhenTheLeadIsLost(t *testing.T) {
	config := DefaultConfig()
	config.MaxReads = 2
	m, fx := leader(config)
	wantError(t, m.Read(1, fx), nil)
	for range 3 {
		m.Receive(Message{Kind: Ask, From: "a", Incarnation: 1}, fx)
	}
	wantError(t, m.Read(2, fx), nil)
	wantError(t, m.Read(3, fx), ErrTooManyReads)
	m.Receive(Message{Kind: Ask, From: "b", Incarnation: 1}, fx)
	m.Confirmed(0, fx)
	m.Confirmed(0, fx)
	equal(t, "targets", fx.Send, []Message{{Kind: Target, From: MastersID, To: "a", Incarnation: 1}})

	wantError(t, m.Read(4, fx), nil)
	wantError(t, m.Read(5, fx), nil)
	fx.Reset()
	m.Follow(fx)
	equal(t, "refused reads", fx.Refused, []ReadID{4, 5})
	wantError(t, m.Read(6, fx), ErrNotLeader)
	m.Confirmed(0, fx)
	m.Receive(Message{Kind: Ask, From: "a", Incarnation: 1}, fx)
	m.Receive(Message{Kind: Pull, From: "a"}, fx)
	if fx.Confirm || len(fx.Ready)+len(fx.Transfers) > 0 {
		t.Errorf("a follower acts: %+v", fx)
	}
}

func TestPullGetsTheChangesIfTheyAreRemembered(t *testing.T) {
	config := DefaultConfig()
	config.History = 2
	m, fx := leader(config)
	for _, name := range []string{"a", "b", "c", "d"} {
		_, _ = m.Apply(create(name), fx)
	}
	for held, want := range []int{4, 4, 2, 1} {
		m.Receive(Message{Kind: Pull, From: "n", Held: Version(held)}, fx)
		equal(t, fmt.Sprint("changes for version ", held), len(fx.Transfers[held].Update.Changes), want)
		m.Transferred("n")
	}
	m.Receive(Message{Kind: Pull, From: "n", Held: 5}, fx)
	equal(t, "the answer to a node that is ahead", fx.Send[0].Kind, Lacking)
}

// The second node pulls from the first, so changes are passed on as well as taken.
func TestNodesEndWithTheMastersTables(t *testing.T) {
	names := []string{"a", "b", "c"}
	rapid.Check(t, func(t *rapid.T) {
		config := DefaultConfig()
		config.History = rapid.IntRange(0, 5).Draw(t, "history")
		m, fx := leader(config)
		first, second := start("first", &Schema{}), start("second", &Schema{})
		check := func(n *testNode) {
			got, want := map[string]Table{}, map[string]Table{}
			for _, name := range names {
				got[name], _ = n.Lookup(name, m.Version(), &n.fx)
				want[name], _ = m.Table(name)
			}
			if !maps.Equal(got, want) {
				t.Fatalf("the node has %v, and the masters %v", got, want)
			}
		}
		t.Repeat(map[string]func(*rapid.T){
			"change": func(t *rapid.T) {
				_, _ = m.Apply(Change{Table: Table{Name: rapid.SampledFrom(names).Draw(t, "name")}, Drop: rapid.Bool().Draw(t, "drop")}, fx)
			},
			"pull": func(t *rapid.T) {
				fx.Reset()
				first.CatchUp(m.Version(), &first.fx)
				m.Receive(Message{Kind: Pull, From: "first", Held: first.Version()}, fx)
				m.Transferred("first")
				first.install(fx.Transfers[0].Update)
				if check(first); rapid.Bool().Draw(t, "pass on") {
					first.fx.Reset()
					second.CatchUp(m.Version(), &second.fx)
					first.Receive(Message{Kind: Pull, From: "second", Held: second.Version()}, &first.fx)
					first.Transferred("second", &first.fx)
					second.install(first.fx.Transfers[0].Update)
					check(second)
				}
			},
		})
	})
}
