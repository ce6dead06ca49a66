package audit

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

func (m *mysql) catalog(ctx context.Context) (*catalog, error) {
	for _, statement := range append(slices.Clone(mysqlSyntax), "SET SESSION sql_quote_show_create = 1, lock_wait_timeout = 5") {
		if _, err := m.conn.ExecContext(ctx, statement); err != nil {
			return nil, err
		}
	}
	err := m.conn.QueryRowContext(ctx, "SELECT DATABASE()").Scan(&m.home)
	if err != nil {
		return nil, err
	}
	m.schemas, m.exists = []string{m.home}, map[place]bool{}
	c := new(catalog)
	c.foreignKeys, err = m.readKeys(ctx, "SELECT "+keyColumns+`, '' FROM information_schema.key_column_usage
		WHERE referenced_table_name IS NOT NULL AND DATABASE() IN (table_schema, referenced_table_schema)
		ORDER BY table_schema, table_name, constraint_name, ordinal_position`)
	if err == nil {
		err = m.readSavedKeys(ctx, c)
	}
	for _, schema := range m.schemas {
		if err == nil {
			err = m.readColumns(ctx, c, schema)
		}
	}
	if err != nil {
		return nil, err
	}
	m.links, m.created = c.links(), map[table]string{}

	var t table
	var name, body string
	err = m.each(ctx, `
		SELECT event_object_table, trigger_name, COALESCE(action_statement, '') FROM information_schema.triggers
		WHERE event_object_schema = DATABASE() AND event_manipulation = 'INSERT' AND action_timing = 'BEFORE'`,
		nil, []any{&t.name, &name, &body}, func() { c.addTrigger(t, name, body) })
	if err != nil {
		return nil, err
	}
	return c, m.readBounds(ctx, c)
}

// readBounds notes where range partitions end. A remainder of the column fits any.
func (m *mysql) readBounds(ctx context.Context, c *catalog) error {
	var t table
	var by, bound string
	return m.each(ctx, `
		SELECT table_name, partition_expression, partition_description FROM information_schema.partitions
		WHERE table_schema = DATABASE() AND partition_method LIKE 'RANGE%' AND partition_expression NOT REGEXP '%| MOD '
		ORDER BY partition_ordinal_position`,
		nil, []any{&t.name, &by, &bound}, func() {
			by, _, _ = strings.Cut(by, ",")
			bound, _, _ = strings.Cut(bound, ",")
			for _, col := range c.of(t) {
				if by == col.name || strings.Contains(by, my.Quote(col.name)) {
					col.bound, _ = strconv.ParseFloat(bound, 64) // zero for MAXVALUE
				}
			}
		})
}

// local notes t's database, and leaves it out if it is the open one.
func (m *mysql) local(t table) table {
	if t.schema == m.home {
		t.schema = ""
	}
	if t.schema != "" && !slices.Contains(m.schemas, t.schema) {
		m.schemas = append(m.schemas, t.schema)
	}
	return t
}

// readColumns joins in Go, because joining information_schema's tables is slow on MariaDB.
func (m *mysql) readColumns(ctx context.Context, c *catalog, schema string) error {
	var name, kind string
	isTable := map[string]bool{}
	err := m.each(ctx, `SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = ? AND table_type IN ('BASE TABLE', 'SYSTEM VERSIONED')`,
		[]any{schema}, []any{&name, &kind}, func() { isTable[name], m.versioned = true, m.versioned || kind != "BASE TABLE" })
	if err != nil {
		return err
	}
	primary := map[string][]string{}
	var col column
	err = m.each(ctx, `SELECT table_name, column_name FROM information_schema.statistics WHERE table_schema = ? AND index_name = 'PRIMARY'`,
		[]any{schema}, []any{&name, &col.name}, func() { primary[name] = append(primary[name], col.name) })
	if err != nil {
		return err
	}

	var columns []*column
	var integer bool
	var extra, fallback, generation string
	err = m.each(ctx, `
		SELECT table_name, column_name, column_type, data_type IN ('char', 'varchar'), COALESCE(character_maximum_length, 0),
			COALESCE(numeric_scale = 0 AND data_type IN ('tinyint', 'smallint', 'mediumint', 'int', 'bigint', 'decimal'), 0),
			COALESCE(data_type <> 'bigint' AND numeric_precision < 19, 0), extra, COALESCE(column_default, ''), COALESCE(generation_expression, '')
		FROM information_schema.columns WHERE table_schema = ? ORDER BY table_name, ordinal_position`,
		[]any{schema}, []any{&name, &col.name, &col.kind, &col.text, &col.length, &integer, &col.narrow, &extra, &fallback, &generation}, func() {
			// The server adds these to a primary key by itself, and no model has them.
			if generation == "ROW END" || col.name == "my_row_id" && strings.Contains(extra, "auto_increment") {
				primary[name] = slices.DeleteFunc(primary[name], func(other string) bool { return other == col.name })
				return
			}
			switch col.table, col.filler = m.local(table{schema, name}), fillerOf(fallback); {
			case strings.Contains(extra, "auto_increment"):
				col.filler = largestPlusOne
			case generation != "":
				col.filler = otherColumns
			case col.text && !strings.Contains(fallback, "("): // MySQL does not quote a constant.
				col.filler = nobody
			}
			if m.exists[place{col.table, col.name}] = true; isTable[name] && (integer || col.text) {
				columns = append(columns, new(col))
			}
		})
	for _, col := range columns {
		key := primary[col.table.name]
		if col.keyless = len(key) == 0; slices.Contains(key, col.name) {
			col.primary = len(key)
		}
	}
	c.columns = append(c.columns, columns...)
	return err
}

var nextAutoIncrement = regexp.MustCompile(`\n\) [^\n']*AUTO_INCREMENT=(\d+)`)

// isRaised does not ask information_schema, which caches the value for a day.
func (m *mysql) isRaised(ctx context.Context, key *column) (bool, error) {
	ddl, err := m.showCreate(ctx, key.table)
	match := nextAutoIncrement.FindStringSubmatch(ddl)
	if match == nil {
		return false, err
	}
	next, err := strconv.ParseUint(match[1], 10, 64)
	return next >= raisedTo, err
}
