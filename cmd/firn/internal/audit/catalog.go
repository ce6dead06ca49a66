package audit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/sqltype"
)

type table struct {
	schema, name string // schema is empty for the MySQL or SQLite database that is open
}

// A column is one of an integer type.
type column struct {
	table      table
	name, kind string
	narrow     bool
	primary    int  // how many columns its primary key has, or zero if it is not in one
	counts     bool // the database fills it
	identity   string
	obstacle   string // why its type cannot simply be changed

	// For keys only:
	largest sqltype.ID
	inGap   bool // some key is where the bridge's would be
}

// A foreignKey has a pair of names for each of its columns.
type foreignKey struct {
	name          string
	child, parent table
	from, to      []string
}

type catalog struct {
	dialect     sqldb.Dialect
	columns     []*column
	foreignKeys []*foreignKey
}

// link adds a foreign key's next pair of columns.
func (c *catalog) link(key foreignKey, from, to string) {
	if n := len(c.foreignKeys); n == 0 || c.foreignKeys[n-1].name != key.name || c.foreignKeys[n-1].child != key.child {
		c.foreignKeys = append(c.foreignKeys, &key)
	}
	last := c.foreignKeys[len(c.foreignKeys)-1]
	last.from, last.to = append(last.from, from), append(last.to, to)
}

// bookkeeping has the tables of migration tools and of other ID services, which go on
// filling their own keys.
var bookkeeping = []string{
	"goose_db_version", "schema_migrations", "atlas_schema_revisions", "flyway_schema_history", "gorp_migrations",
	"ent_types", "leaf_alloc", "tiny_id_info", "tiny_id_token",
}

// owns reports whether t is audited when no table is named.
func (c *catalog) owns(t table) bool {
	return !slices.Contains(bookkeeping, t.name) && (c.dialect != sqldb.MySQL || t.schema == "")
}

// isKey reports whether Firn would fill the column.
func (c *column) isKey() bool {
	return c.primary == 1 || c.primary > 1 && (c.counts || strings.EqualFold(c.name, "id"))
}

// findKeys returns the keys of the named tables, or of all.
func (c *catalog) findKeys(names []string) (keys []*column, err error) {
	unmatched := slices.Clone(names)
	for _, col := range c.columns {
		matches := func(name string) bool { return name == col.table.name || name == col.table.schema+"."+col.table.name }
		if col.isKey() && (len(names) == 0 && c.owns(col.table) || slices.ContainsFunc(names, matches)) {
			keys = append(keys, col)
			unmatched = slices.DeleteFunc(unmatched, matches)
		}
	}
	if len(unmatched) > 0 {
		return nil, fmt.Errorf("there is no table %q with an integer primary key", unmatched[0])
	}
	return keys, nil
}

func quoteTable(d sqldb.Dialect, t table) string {
	if t.schema == "" {
		return d.Quote(t.name)
	}
	return d.Quote(t.schema) + "." + d.Quote(t.name)
}

var plainName = regexp.MustCompile(`^[\pL\d_]+$`)

// String names the column for people.
func (c *column) String() string {
	parts := []string{c.table.name, c.name}
	if c.table.schema != "" && c.table.schema != "public" {
		parts = slices.Insert(parts, 0, c.table.schema)
	}
	for i, part := range parts {
		if !plainName.MatchString(part) {
			parts[i] = fmt.Sprintf("%q", part)
		}
	}
	return strings.Join(parts, ".")
}

// byTable groups columns, keeping their order.
func byTable(columns []*column) (groups [][]*column) {
	for _, c := range columns {
		i := slices.IndexFunc(groups, func(g []*column) bool { return g[0].table == c.table })
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}
