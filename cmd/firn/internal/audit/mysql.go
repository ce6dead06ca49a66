package audit

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/firnid/firn/internal/sqldb"
)

const my = sqldb.MySQL

// mysql restates columns and foreign keys in the server's own words, from SHOW CREATE
// TABLE, because MODIFY forgets every attribute that it is not told again.
type mysql struct {
	reader
	home      string         // the open database
	schemas   []string       // that one, and those that foreign keys reach
	saved     []string       // the tables of saved keys
	exists    map[place]bool // every column, of any type
	links     links
	versioned bool // MariaDB keeps the history of some table
	created   map[table]string
}

// mysqlSyntax also makes SHOW CREATE TABLE print what a script will read. The mode leaves
// out NO_ZERO_DATE, under which an old default would fail an ALTER.
var mysqlSyntax = []string{
	"SET NAMES utf8mb4",
	"SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'",
}

func (m *mysql) session() []string {
	// From 8.4, MySQL would not restore a foreign key whose parent is not unique.
	statements := append(slices.Clone(mysqlSyntax), "SET SESSION lock_wait_timeout = 5 /*!80400 , restrict_fk_on_non_standard_key = OFF */")
	if m.versioned {
		statements = append(statements, "SET SESSION system_versioning_alter_history = KEEP")
	}
	return statements
}

var (
	// A definition ends with its line, unless that is inside quotes.
	definition  = regexp.MustCompile("^(?:`[^`]*`|'(?:[^'\\\\]|\\\\.)*'|[^\n])*")
	integerType = regexp.MustCompile(`^\w+(\([\d,]+\))?`)
)

// showCreate returns the statement that would create t.
func (m *mysql) showCreate(ctx context.Context, t table) (string, error) {
	if m.created[t] == "" {
		var name, ddl string
		if err := m.conn.QueryRowContext(ctx, "SHOW CREATE TABLE "+quoteTable(my, t)).Scan(&name, &ddl); err != nil {
			return "", fmt.Errorf("read the definition of %s: %w", quoteTable(my, t), err)
		}
		m.created[t] = ddl
	}
	return m.created[t], nil
}

// define returns what follows start on its line of SHOW CREATE TABLE.
func (m *mysql) define(ctx context.Context, t table, start string) (string, error) {
	ddl, err := m.showCreate(ctx, t)
	if err != nil {
		return "", err
	}
	_, rest, found := strings.Cut(ddl, "\n  "+start+" ")
	if !found {
		return "", fmt.Errorf("table %s no longer has %s; run the check again", quoteTable(my, t), start)
	}
	return strings.TrimSuffix(definition.FindString(rest), ","), nil
}

// modify returns the clause that gives c the type that it has once it is wide.
func (m *mysql) modify(ctx context.Context, c *column, autoIncrement bool) (string, error) {
	def, err := m.define(ctx, c.table, my.Quote(c.name))
	if c.narrow {
		def = integerType.ReplaceAllLiteralString(def, "bigint")
	}
	if !autoIncrement {
		def = strings.Replace(def, " AUTO_INCREMENT", "", 1)
	}
	return "MODIFY " + my.Quote(c.name) + " " + def, err
}

// widen has to drop the group's foreign keys, because their two ends can never differ
// in type. The lock keeps writers from making orphans meanwhile, so the keys can come
// back unchecked, which is quick and cannot fail on an orphan that was already there.
func (m *mysql) widen(ctx context.Context, g group) (Finding, error) {
	var tables, drops, changes, adds []string
	keysOf := map[table][]*foreignKey{}
	for _, key := range g.foreignKeys {
		keysOf[key.child] = append(keysOf[key.child], key)
	}
	for _, columns := range byTable(g.columns) {
		var clauses []string
		for _, c := range columns {
			clause, err := m.modify(ctx, c, true)
			if err != nil {
				return Finding{}, err
			}
			clauses = append(clauses, clause)
		}
		name := quoteTable(my, columns[0].table)
		clauses = append(clauses, m.keepIndexes(columns[0].table, keysOf[columns[0].table])...)
		tables, changes = append(tables, name+" WRITE"), append(changes, "ALTER TABLE "+name+" "+strings.Join(clauses, ", "))
	}
	keys := slices.DeleteFunc(slices.Clone(g.foreignKeys), func(key *foreignKey) bool { return key.dropped })
	if len(keys) == 0 {
		return Finding{Advice: "The first script widens it. MySQL copies the table, and writes to it wait meanwhile.", before: changes}, nil
	}

	for _, key := range keys {
		def, err := m.define(ctx, key.child, "CONSTRAINT "+my.Quote(key.name)+" FOREIGN KEY")
		if err != nil {
			return Finding{}, err
		}
		key.rules = keyRules.FindString(def)
		drops = append(drops, "ALTER TABLE "+quoteTable(my, key.child)+" DROP FOREIGN KEY "+my.Quote(key.name))
		adds = append(adds, m.addKey(key))
	}
	save, forget := saveKeys(keys)
	return Finding{
		Advice: "The first script widens them together. MySQL copies the tables, and they stay locked while their foreign keys are off. " +
			"If the script stops early, print it again and run that.",
		before: slices.Concat(save, []string{"LOCK TABLES " + strings.Join(tables, ", ")}, drops, changes, unchecked(adds...), []string{"UNLOCK TABLES", forget}),
	}, nil
}

// columnList is spelled as SHOW CREATE TABLE spells an index's.
func columnList(names []string) string {
	var quoted []string
	for _, name := range names {
		quoted = append(quoted, my.Quote(name))
	}
	return "(" + strings.Join(quoted, ",") + ")"
}

// keepIndexes restates the indexes that MySQL may have made by itself for t's foreign
// keys. Adding a key again would rename those, and break queries that name them.
func (m *mysql) keepIndexes(t table, keys []*foreignKey) (clauses []string) {
	for _, key := range keys {
		list := " " + columnList(key.from)
		index := regexp.MustCompile("\n  KEY ((?:`[^`]*`)+)" + regexp.QuoteMeta(list) + ",?\n").FindStringSubmatch(m.created[t])
		if index != nil && index[1] != my.Quote(key.name) {
			if clause := "DROP KEY " + index[1] + ", ADD KEY " + index[1] + list; !slices.Contains(clauses, clause) {
				clauses = append(clauses, clause)
			}
		}
	}
	return clauses
}

// unchecked turns foreign key checks off around statements, for their session alone.
func unchecked(statements ...string) []string {
	return slices.Concat([]string{"SET SESSION foreign_key_checks = 0"}, statements, []string{"SET SESSION foreign_key_checks = 1"})
}

func (m *mysql) stopFilling(ctx context.Context, key *column) ([]string, error) {
	alter := "ALTER TABLE " + quoteTable(my, key.table)
	if key.filler != largestPlusOne {
		return []string{alter + " ALTER COLUMN " + my.Quote(key.name) + " DROP DEFAULT"}, nil
	}
	clause, err := m.modify(ctx, key, false)
	if len(m.links[key]) > 0 {
		return unchecked(alter + " " + clause), err
	}
	return []string{alter + " " + clause}, err
}
