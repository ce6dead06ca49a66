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
	ties    ties
	created map[table]string
}

// The first statements also make SHOW CREATE TABLE print what a script will read. The
// mode leaves out NO_ZERO_DATE, under which an old default would fail an ALTER.
func (*mysql) session() []string {
	return []string{
		"SET NAMES utf8mb4",
		"SET SESSION sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', lock_wait_timeout = 5",
	}
}

func (m *mysql) catalog(ctx context.Context) (*catalog, error) {
	for _, statement := range append(m.session(), "SET SESSION sql_quote_show_create = 1") {
		if _, err := m.conn.ExecContext(ctx, statement); err != nil {
			return nil, err
		}
	}
	var home string
	if err := m.conn.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&home); err != nil {
		return nil, err
	}
	c, schemas := &catalog{dialect: my}, []string{home}
	local := func(t table) table {
		if !slices.Contains(schemas, t.schema) {
			schemas = append(schemas, t.schema)
		}
		if t.schema == home {
			t.schema = ""
		}
		return t
	}

	var key foreignKey
	var from, to string
	err := m.each(ctx, `
		SELECT constraint_name, table_schema, table_name, column_name, referenced_table_schema, referenced_table_name, referenced_column_name
		FROM information_schema.key_column_usage
		WHERE referenced_table_name IS NOT NULL AND DATABASE() IN (table_schema, referenced_table_schema)
		ORDER BY table_schema, table_name, constraint_name, ordinal_position`, nil,
		[]any{&key.name, &key.child.schema, &key.child.name, &from, &key.parent.schema, &key.parent.name, &to},
		func() {
			c.link(foreignKey{name: key.name, child: local(key.child), parent: local(key.parent)}, from, to)
		})
	for _, schema := range schemas {
		if err == nil {
			err = m.readColumns(ctx, c, schema, local)
		}
	}
	m.ties, m.created = c.ties(), map[table]string{}
	return c, err
}

func (m *mysql) readColumns(ctx context.Context, c *catalog, schema string, local func(table) table) error {
	// Joining information_schema's tables is slow on MariaDB, so this counts in Go.
	var name string
	var width int
	primary := map[string]int{}
	err := m.each(ctx, `
		SELECT table_name, MAX(seq_in_index) FROM information_schema.statistics
		WHERE table_schema = ? AND index_name = 'PRIMARY' GROUP BY table_name`,
		[]any{schema}, []any{&name, &width}, func() { primary[name] = width })
	if err != nil {
		return err
	}
	views := map[string]bool{}
	err = m.each(ctx, `SELECT table_name FROM information_schema.tables WHERE table_schema = ? AND table_type = 'VIEW'`,
		[]any{schema}, []any{&name}, func() { views[name] = true })
	if err != nil {
		return err
	}

	var col column
	var inPrimary bool
	return m.each(ctx, `
		SELECT table_name, column_name, column_type, data_type <> 'bigint' AND numeric_precision < 19,
			column_key = 'PRI', extra LIKE '%auto_increment%'
		FROM information_schema.columns
		WHERE table_schema = ? AND numeric_scale = 0 AND data_type IN ('tinyint', 'smallint', 'mediumint', 'int', 'bigint', 'decimal')
		ORDER BY table_name, ordinal_position`,
		[]any{schema}, []any{&name, &col.name, &col.kind, &col.narrow, &inPrimary, &col.counts}, func() {
			found := col
			if found.table = local(table{schema, name}); inPrimary {
				found.primary = primary[name]
			}
			if !views[name] {
				c.columns = append(c.columns, &found)
			}
		})
}

var (
	// A definition ends with its line, unless that is inside quotes.
	definition  = regexp.MustCompile("^(?:`[^`]*`|'(?:[^'\\\\]|\\\\.)*'|[^\n])*")
	integerType = regexp.MustCompile(`^\w+(\([\d,]+\))?`)
)

// define returns what follows start on its line of SHOW CREATE TABLE.
func (m *mysql) define(ctx context.Context, t table, start string) (string, error) {
	if m.created[t] == "" {
		var name, ddl string
		if err := m.conn.QueryRowContext(ctx, "SHOW CREATE TABLE "+quoteTable(my, t)).Scan(&name, &ddl); err != nil {
			return "", fmt.Errorf("read the definition of %s: %w", quoteTable(my, t), err)
		}
		m.created[t] = ddl
	}
	_, rest, found := strings.Cut(m.created[t], "\n  "+start+" ")
	if !found {
		return "", fmt.Errorf("table %s no longer has %s; run the check again", quoteTable(my, t), start)
	}
	return strings.TrimSuffix(definition.FindString(rest), ","), nil
}

// modify returns the clause that gives c the type that it has once it is wide.
func (m *mysql) modify(ctx context.Context, c *column, keepCounting bool) (string, error) {
	def, err := m.define(ctx, c.table, my.Quote(c.name))
	if c.narrow {
		def = integerType.ReplaceAllLiteralString(def, "bigint")
	}
	if !keepCounting {
		def = strings.Replace(def, " AUTO_INCREMENT", "", 1)
	}
	return "MODIFY " + my.Quote(c.name) + " " + def, err
}

// widen has to drop the family's foreign keys, because their two ends can never differ
// in type. The lock keeps writers from making orphans meanwhile, so the keys can come
// back unchecked, which is quick and cannot fail on an orphan that was already there.
func (m *mysql) widen(ctx context.Context, f family) (Finding, error) {
	var tables, drops, changes, adds []string
	for _, columns := range byTable(f.columns) {
		var clauses []string
		for _, c := range columns {
			clause, err := m.modify(ctx, c, true)
			if err != nil {
				return Finding{}, err
			}
			clauses = append(clauses, clause)
		}
		name := quoteTable(my, columns[0].table)
		clauses = append(clauses, m.keepIndexes(columns[0].table, f.foreignKeys)...)
		tables, changes = append(tables, name+" WRITE"), append(changes, "ALTER TABLE "+name+" "+strings.Join(clauses, ", "))
	}
	if len(f.foreignKeys) == 0 {
		return Finding{Advice: "The first script widens it. MySQL copies the table, and writes to it wait meanwhile.", before: changes}, nil
	}

	for _, key := range f.foreignKeys {
		alter, constraint := "ALTER TABLE "+quoteTable(my, key.child), "CONSTRAINT "+my.Quote(key.name)+" FOREIGN KEY"
		def, err := m.define(ctx, key.child, constraint)
		if err != nil {
			return Finding{}, err
		}
		drops = append(drops, alter+" DROP FOREIGN KEY "+my.Quote(key.name))
		adds = append(adds, alter+" ADD "+constraint+" "+def)
	}
	return Finding{
		Advice: "The first script widens them together. MySQL copies the tables, and they stay locked while their foreign keys are off. " +
			"Keep the script: if it stops early, its remaining statements put the keys back.",
		before: slices.Concat([]string{"LOCK TABLES " + strings.Join(tables, ", ")}, drops, changes, unchecked(adds...), []string{"UNLOCK TABLES"}),
	}, nil
}

// keepIndexes restates the indexes that MySQL may have made by itself for t's foreign
// keys. Adding a key again would rename those, and break queries that name them.
func (m *mysql) keepIndexes(t table, keys []*foreignKey) (clauses []string) {
	for _, key := range keys {
		var columns []string
		for _, name := range key.from {
			columns = append(columns, my.Quote(name))
		}
		list := " (" + strings.Join(columns, ",") + ")"
		index := regexp.MustCompile("\n  KEY ((?:`[^`]*`)+)" + regexp.QuoteMeta(list) + ",\n").FindStringSubmatch(m.created[t])
		if key.child == t && index != nil && index[1] != my.Quote(key.name) {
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

func (m *mysql) stopCounting(ctx context.Context, key *column, bridge bool) (Finding, error) {
	clause, err := m.modify(ctx, key, false)
	alter := "ALTER TABLE " + quoteTable(my, key.table)
	f := Finding{Advice: adviceStopFirst, after: []string{alter + " " + clause}}
	if len(m.ties[key]) > 0 {
		f.after = unchecked(f.after...)
	}
	if bridge {
		f.Advice = "Once a snowflake is stored, a writer that leaves the key out gets that plus one, which can be the ID that Firn issues next. " +
			"So run the first script, which raises AUTO_INCREMENT, and deploy with the counter below as the source of keys. " +
			"Run the second script when no old writer is left. Only then deploy with assigner.Open, " +
			fmt.Sprintf("or keep the counter and lift it: firn segments create bridge --start %d.", liftedTo)
		f.Option = fmt.Sprintf(`segment.Open(ctx, db, "bridge", segment.WithStart(%d))`, bridgeStart)
		if key.largest < raisedTo {
			f.before = []string{fmt.Sprintf("%s AUTO_INCREMENT = %d", alter, raisedTo)}
		}
	}
	return f, err
}
