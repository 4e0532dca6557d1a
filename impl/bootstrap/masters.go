package bootstrap

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/handoff-protocols/handoff/histories"
)

// Masters is the core of one replica of the masters. It keeps the schema.
type Masters struct {
	name    string
	config  Config
	schema  catalog
	applied uint64 // the index of the last entry of the log
	leading bool

	open      *round // the read that is under way
	next      round  // those who came after it began
	transfers transfers
}

// The limits of the schema. They are the same on every replica.
const (
	MaxTables          = 1 << 16
	MaxNameBytes       = 128
	MaxDefinitionBytes = 256
)

// The reasons for which a change has no effect.
var (
	ErrBadName       = fmt.Errorf("a table's name must be 1 to %d bytes of printable UTF-8", MaxNameBytes)
	ErrBadDefinition = fmt.Errorf("a table's definition may have %d bytes at most", MaxDefinitionBytes)
	ErrTooManyTables = fmt.Errorf("the schema has its limit of %d tables", MaxTables)
	ErrTableExists   = errors.New("the table exists")
	ErrNoTable       = errors.New("there is no such table")
)

// Validate reports what is wrong with a change, whatever the schema. The driver need not propose such a one.
func (c Change) Validate() error {
	switch unprintable := func(r rune) bool { return !unicode.IsPrint(r) }; {
	case c.Name == "" || len(c.Name) > MaxNameBytes || !utf8.ValidString(c.Name) || strings.ContainsFunc(c.Name, unprintable):
		return ErrBadName
	case len(c.Definition) > MaxDefinitionBytes:
		return ErrBadDefinition
	default:
		return nil
	}
}

// NewMasters returns a replica that does not lead, with the schema and the index of the last
// applied entry from its store. The name tells it from the other replicas in a recorded run.
func NewMasters(name string, config Config, stored Schema, applied uint64) *Masters {
	return &Masters{name: name, config: config, schema: newCatalog(stored), applied: applied}
}

// Version returns the version that the replica has applied. Like Table and Schema, it may be stale
// unless a read has just become ready.
func (m *Masters) Version() Version { return m.schema.version }

// Table returns one table.
func (m *Masters) Table(name string) (Table, bool) {
	table, found := m.schema.tables[name]
	return table, found
}

// Schema returns every table, in the order of their names.
func (m *Masters) Schema() Schema { return m.schema.schema() }

// Lead says that the replica has become the leader. It need not have applied its log.
func (m *Masters) Lead(fx *MasterEffects) {
	m.leading = true
	fx.mention(MastersID, m.Version())
	fx.record(MastersID, "Elect", m.replica(), version(m.Version()))
}

// Follow says that the replica no longer leads. Joiners that were waiting will ask again.
func (m *Masters) Follow(fx *MasterEffects) {
	if m.open != nil {
		fx.Refused = append(fx.Refused, m.open.reads...)
	}
	fx.Refused = append(fx.Refused, m.next.reads...)
	m.leading, m.open, m.next = false, nil, round{}
}

// Apply handles a committed change, and returns the version after it. An error says why it had no
// effect, alike on every replica.
func (m *Masters) Apply(c Change, fx *MasterEffects) (Version, error) {
	if err := m.check(c); err != nil {
		return m.Version(), err
	}
	c.Created = m.Version() + 1
	update := Update{m.Version(), c.Created, []Change{c}}
	m.schema.apply(update, m.config.History)
	fx.Store = append(fx.Store, update)
	fx.RecordCommitted(specName, string(MastersID), "Change", version(update.To))
	return update.To, nil
}

func (m *Masters) check(c Change) error {
	switch _, exists := m.Table(c.Name); {
	case c.Drop && exists:
		return nil
	case c.Drop:
		return ErrNoTable
	case exists:
		return ErrTableExists
	case len(m.schema.tables) >= MaxTables:
		return ErrTooManyTables
	default:
		return c.Validate()
	}
}

// Receive handles a message from a node. A pull needs no quorum, since any version that a replica
// has applied is committed.
func (m *Masters) Receive(message Message, fx *MasterEffects) {
	switch {
	case !m.leading:
	case message.Kind == Ask:
		m.hearAsk(message, fx)
	case message.Kind == Pull:
		m.transfers.serve(message, &m.schema, m.config.MaxTransfers, &fx.SourceEffects)
	}
}

// Transferred says that the transfer to a node has ended, whether or not the replica still leads.
func (m *Masters) Transferred(to NodeID) { remove(&m.transfers, to) }

func (m *Masters) replica() histories.Arg { return histories.Text("replica", m.name) }
