package bootstrap

import (
	"maps"
	"slices"
)

// Version counts the changes to the schema. The empty schema of a new cluster has version zero.
type Version uint64

// Table is one entry of the schema.
type Table struct {
	Name string
	// Definition is the server's own description of the table.
	Definition string
	// Created is the version that made the table. It tells apart tables that had the same name.
	Created Version
}

// Schema is what a store holds.
type Schema struct {
	Version Version
	Tables  []Table
}

// Change creates a table or drops one. It is the entry of the masters' log, where Created is not yet set.
type Change struct {
	Table
	Drop bool
}

// Update takes a schema from one version to another, by one change for each. If From is zero it
// replaces the whole schema instead, and the changes are just the tables.
type Update struct {
	From, To Version
	Changes  []Change
}

// fits reports whether the update can be applied to a version.
func (u Update) fits(held Version) bool {
	return u.From == 0 || u.From == held && u.To == u.From+Version(len(u.Changes))
}

// catalog is a schema in memory.
type catalog struct {
	version Version
	tables  map[string]Table
	recent  []Change // the last of which made version
}

func newCatalog(stored Schema) catalog {
	c := catalog{version: stored.Version, tables: make(map[string]Table, len(stored.Tables))}
	for _, table := range stored.Tables {
		c.tables[table.Name] = table
	}
	return c
}

// apply applies an update that fits, and remembers some changes.
func (c *catalog) apply(u Update, history int) {
	if u.From == 0 {
		*c = newCatalog(Schema{})
	} else {
		c.recent = append(c.recent, u.Changes...)
		c.recent = c.recent[max(0, len(c.recent)-history):]
	}
	for _, change := range u.Changes {
		if change.Drop {
			delete(c.tables, change.Name)
		} else {
			c.tables[change.Name] = change.Table
		}
	}
	c.version = u.To
}

// since returns the update for a holder of an earlier version: what it lacks, if that is remembered.
func (c *catalog) since(held Version) Update {
	if missing := c.version - held; held > 0 && missing <= Version(len(c.recent)) {
		return Update{held, c.version, slices.Clone(c.recent[len(c.recent)-int(missing):])}
	}
	whole := Update{To: c.version, Changes: make([]Change, 0, len(c.tables))}
	for _, table := range c.schema().Tables {
		whole.Changes = append(whole.Changes, Change{Table: table})
	}
	return whole
}

func (c *catalog) schema() Schema {
	schema := Schema{Version: c.version, Tables: make([]Table, 0, len(c.tables))}
	for _, name := range slices.Sorted(maps.Keys(c.tables)) {
		schema.Tables = append(schema.Tables, c.tables[name])
	}
	return schema
}
