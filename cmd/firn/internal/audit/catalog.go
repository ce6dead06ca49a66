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

// isCalled reports whether a user's name means t.
func (t table) isCalled(name string) bool { return name == t.name || name == t.schema+"."+t.name }

// A column is one of an integer or a text type.
type column struct {
	table      table
	name, kind string
	text       bool
	length     int // of bounded text, in characters
	narrow     bool
	decimal    bool    // PostgreSQL's numeric
	primary    int     // how many columns its primary key has, or zero if it is not in one
	keyless    bool    // its table has no primary key
	obstacle   string  // why its type cannot simply be changed
	bound      float64 // where its last range partition ends, or zero if there is no end

	filler        filler
	identity      string // PostgreSQL's: "a" for always, "d" for by default
	domainDefault string // the default that it has from a PostgreSQL domain
	trigger       string // the name of one that sets it

	// For keys only:
	largest sqltype.ID
	ahead   sqltype.ID // the largest key that is ahead of the clock and not Firn's
	inGap   sqltype.ID // the largest key that is where the bridge's would be
	raised  bool       // its AUTO_INCREMENT is above them
	issued  bool       // some key came from Firn
}

// isCalled reports whether a user's TABLE.COLUMN means c.
func (c *column) isCalled(name string) bool {
	table, found := strings.CutSuffix(name, "."+c.name)
	return found && c.table.isCalled(table)
}

// A foreignKey has a pair of names for each of its columns.
type foreignKey struct {
	name          string
	child, parent table
	from, to      []string

	// For MySQL's scripts only:
	rules   string // its ON DELETE and ON UPDATE
	dropped bool   // by a script that did not finish
}

// A place is a column's or a foreign key's full name.
type place struct {
	table table
	name  string
}

type catalog struct {
	columns     []*column
	foreignKeys []*foreignKey
	columnsOf   map[table][]*column // see of
	function    string              // the full name of firn_next_id, if there is one
}

// of returns a table's columns. The first call must come after all have been read.
func (c *catalog) of(t table) []*column {
	if c.columnsOf == nil {
		c.columnsOf = map[table][]*column{}
		for _, columns := range byTable(c.columns) {
			c.columnsOf[columns[0].table] = columns
		}
	}
	return c.columnsOf[t]
}

// link adds a foreign key's next pair of columns.
func (c *catalog) link(key foreignKey, from, to string) {
	if n := len(c.foreignKeys); n == 0 || c.foreignKeys[n-1].name != key.name || c.foreignKeys[n-1].child != key.child {
		c.foreignKeys = append(c.foreignKeys, &key)
	}
	last := c.foreignKeys[len(c.foreignKeys)-1]
	last.from, last.to = append(last.from, from), append(last.to, to)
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

func names(columns []*column) []string {
	all := []string{}
	for _, c := range columns {
		all = append(all, c.String())
	}
	return all
}

// where returns the columns that pass a test.
func where(columns []*column, test func(*column) bool) []*column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *column) bool { return !test(c) })
}

// byTable groups columns, keeping their order.
func byTable(columns []*column) (groups [][]*column) {
	positions := map[table]int{}
	for _, c := range columns {
		i, found := positions[c.table]
		if !found {
			i, positions[c.table], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}
