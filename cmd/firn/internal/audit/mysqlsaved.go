package audit

// MySQL cannot roll DDL back, so a script that stops halfway leaves foreign keys dropped.
// It therefore saves them in a table first, and drops that table last. An audit that
// finds such a table finishes the work.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"regexp"
	"strings"
)

const (
	savedPrefix = "firn_foreign_keys_"

	// keyColumns are in information_schema.key_column_usage, and in a table of saved keys.
	keyColumns = "constraint_name, table_schema, table_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name"
)

var (
	keyRules   = regexp.MustCompile(`( ON (DELETE|UPDATE) (CASCADE|RESTRICT|NO ACTION|SET NULL|SET DEFAULT))*$`)
	textEscape = strings.NewReplacer(`\`, `\\`, `'`, `''`)
)

// saveKeys returns the statements that save keys, and the one that forgets them. The table
// is named after its rows, so that no other script drops it.
func saveKeys(keys []*foreignKey) (save []string, forget string) {
	var rows []string
	for _, key := range keys {
		for i := range key.from {
			row := []string{fmt.Sprint(len(rows))}
			for _, text := range []string{key.name, key.child.schema, key.child.name, key.from[i], key.parent.schema, key.parent.name, key.to[i], key.rules} {
				row = append(row, "'"+textEscape.Replace(text)+"'")
			}
			rows = append(rows, "("+strings.Join(row, ", ")+")")
		}
	}
	values := strings.Join(rows, ", ")
	name := fmt.Sprintf("%s%.6x", savedPrefix, sha256.Sum256([]byte(values)))
	columns := strings.ReplaceAll(keyColumns, ",", " TEXT,") + " TEXT, rules TEXT"
	return []string{
		"CREATE TABLE IF NOT EXISTS " + name + " (n INT PRIMARY KEY, " + columns + ") DEFAULT CHARSET=utf8mb4",
		"REPLACE INTO " + name + " VALUES " + values,
	}, "DROP TABLE " + name
}

// readKeys returns the foreign keys in a query for keyColumns and the rules.
func (m *mysql) readKeys(ctx context.Context, query string) ([]*foreignKey, error) {
	var (
		found    catalog
		key      foreignKey
		from, to string
	)
	err := m.each(ctx, query, nil,
		[]any{&key.name, &key.child.schema, &key.child.name, &from, &key.parent.schema, &key.parent.name, &to, &key.rules},
		func() {
			found.link(foreignKey{name: key.name, child: m.local(key.child), parent: m.local(key.parent), rules: keyRules.FindString(key.rules)}, from, to)
		})
	return found.foreignKeys, err
}

// readSavedKeys adds the keys that a script has dropped and not added again.
func (m *mysql) readSavedKeys(ctx context.Context, c *catalog) error {
	var name string
	err := m.each(ctx, "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name LIKE ? ORDER BY table_name",
		[]any{strings.ReplaceAll(savedPrefix, "_", `\_`) + "%"}, []any{&name}, func() { m.saved = append(m.saved, name) })
	if err != nil {
		return err
	}
	// Someone may have added a key again by hand, under any name.
	known, taken := map[string]bool{}, map[string]bool{}
	ends := func(key *foreignKey) string { return fmt.Sprintf("%q", []any{key.child, key.from, key.parent, key.to}) }
	for _, key := range c.foreignKeys {
		known[ends(key)], taken[key.child.schema+"."+key.name] = true, true
	}
	for _, name := range m.saved {
		keys, err := m.readKeys(ctx, "SELECT "+keyColumns+", rules FROM "+my.Quote(name)+" ORDER BY n")
		if err != nil {
			return err
		}
		for _, key := range keys {
			if taken[key.child.schema+"."+key.name] {
				key.name = ""
			}
			if !known[ends(key)] {
				known[ends(key)], key.dropped, c.foreignKeys = true, true, append(c.foreignKeys, key)
			}
		}
	}
	return nil
}

// hasColumns reports whether the columns at both ends of a key still exist.
func (m *mysql) hasColumns(key *foreignKey) bool {
	for i := range key.from {
		if !m.exists[place{key.child, key.from[i]}] || !m.exists[place{key.parent, key.to[i]}] {
			return false
		}
	}
	return true
}

// addKey returns the statement that adds a foreign key again.
func (m *mysql) addKey(key *foreignKey) string {
	parent := key.parent
	if key.child.schema != "" { // A bare name would be in the child's database.
		parent.schema = cmp.Or(parent.schema, m.home)
	}
	var constraint string
	if key.name != "" {
		constraint = " CONSTRAINT " + my.Quote(key.name)
	}
	return fmt.Sprintf("ALTER TABLE %s ADD%s FOREIGN KEY %s REFERENCES %s %s%s",
		quoteTable(my, key.child), constraint, columnList(key.from), quoteTable(my, parent), columnList(key.to), key.rules)
}

// unfinished reports a script that stopped halfway. Its statements must follow those that widen.
func (a *audit) unfinished(context.Context) ([]Finding, error) {
	m, ok := a.database.(*mysql)
	if !ok || len(m.saved) == 0 {
		return nil, nil
	}
	var adds, unnamed, impossible []string
	for _, key := range a.foreignKeys {
		switch {
		case !key.dropped:
		case !m.hasColumns(key):
			impossible = append(impossible, m.addKey(key))
		case key.name == "":
			unnamed = append(unnamed, m.addKey(key))
		default:
			adds = append(adds, m.addKey(key))
		}
	}
	adds = append(adds, unnamed...) // Any earlier, the server could give one the name of a later key.
	saved := strings.Join(m.saved, ", ")
	finding := Finding{
		Kind:    Unfinished,
		Problem: fmt.Sprintf("An earlier script has not finished. Of the foreign keys that it saved in %s, %d are off.", saved, len(adds)+len(impossible)),
		Advice:  "Unless it is still running, run the first script now. That adds the keys again.",
		before:  unchecked(adds...),
	}
	if len(impossible) > 0 {
		finding.Problem += " These name a table or a column that is gone: " + strings.Join(impossible, "; ") + "."
		finding.Advice += " Then add those that you still need yourself, and drop " + saved + "."
		return []Finding{finding}, nil
	}
	for _, name := range m.saved {
		finding.before = append(finding.before, "DROP TABLE IF EXISTS "+my.Quote(name))
	}
	return []Finding{finding}, nil
}
