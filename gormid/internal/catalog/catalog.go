// Package catalog asks the database about its tables, and runs the plugin's own queries.
package catalog

import (
	"database/sql"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid/internal/model"
)

// A Column describes a column as the database has it.
type Column struct {
	Exists        bool
	Type          string // in lower case, without its size
	Size, Scale   int
	Collation     string // on MySQL
	Unsigned      bool
	HasDefault    bool // which may be a sequence
	AutoIncrement bool // or a rowid, or an identity column
	RefusesValues bool // GENERATED ALWAYS AS IDENTITY
	NullableKey   bool // which only SQLite allows
}

// IsText reports whether a type, as a tag or the database names it, holds text or bytes.
func IsText(sqlType string) bool {
	sqlType = strings.ToLower(sqlType)
	return sqlType == "string" || strings.Contains(sqlType, "char") || strings.Contains(sqlType, "text") ||
		strings.Contains(sqlType, "binary") || strings.Contains(sqlType, "blob")
}

// NarrowType matches SQL's integers of fewer than 64 bits. A bare "int" is GORM's, and as wide as its field.
var NarrowType = regexp.MustCompile(`(?i)^\s*(int\s*[( ]|(integer|int[24]|(tiny|small|medium)int|(small)?serial[24]?)\b)`)

// Columns are those of one table, by their names in lower case.
type Columns map[string]Column

// Named returns the column of a name in any case.
func (c Columns) Named(name string) Column { return c[strings.ToLower(name)] }

// Each query answers as MySQL's SHOW COLUMNS does. GORM's migrator would not do: it takes any
// failure for a missing table, and behind a proxy such as Vitess it finds no table at all.
var columnQueries = map[string]string{
	"mysql": `SHOW FULL COLUMNS FROM @table`,

	// A key with no index of its own is the rowid. "firn check" guards that with a trigger.
	"sqlite": `SELECT name AS field, type, dflt_value AS "default", CASE WHEN pk THEN 'PRI' END AS key, CASE WHEN NOT "notnull" THEN 'YES' END AS "null",
	CASE WHEN pk AND NOT EXISTS (SELECT 1 FROM pragma_index_list(@name, @schema) WHERE origin = 'pk')
	AND NOT EXISTS (SELECT 1 FROM sqlite_master WHERE type = 'trigger' AND tbl_name = @name AND name GLOB 'firn_key_*') THEN 'auto_increment' END AS extra
FROM pragma_table_xinfo(@name, @schema)`,

	"postgres": `SELECT attname AS field, pg_get_expr(adbin, adrelid) AS default,
	CASE typbasetype WHEN 0 THEN format_type(atttypid, atttypmod) ELSE format_type(typbasetype, typtypmod) END AS type,
	CASE attidentity WHEN 'a' THEN 'auto_increment always' WHEN 'd' THEN 'auto_increment' END AS extra
FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
WHERE attrelid = to_regclass(@quoted) AND attnum > 0 AND NOT attisdropped`,
}

// About starts a query about a table, which text names as @table, @quoted, or @schema and @name.
func About(stmt *gorm.Statement, table model.Table, text string) Query {
	quoted := stmt.Quote(table.String())
	return NewQuery(stmt, clause.NamedExpr{SQL: text, Vars: []any{
		sql.Named("table", model.Verbatim(quoted)), sql.Named("quoted", quoted),
		sql.Named("schema", sql.NullString{String: table.Schema, Valid: table.Schema != ""}), sql.Named("name", table.Name),
	}})
}

// Read returns the columns of a table. There are none if there is no such table.
func Read(db *gorm.DB, table model.Table) (Columns, error) {
	text, known := columnQueries[db.Name()]
	if !known {
		return nil, fmt.Errorf("cannot read the tables of a %s database", db.Name())
	}
	columns := Columns{}
	err := About(db.Statement, table, text).EachAsText(func(row map[string]string) {
		sqlType, size, _ := strings.Cut(strings.ToLower(row["type"]), "(")
		c := Column{
			Exists: true, Type: strings.TrimSpace(strings.Split(sqlType, " unsigned")[0]), Collation: row["collation"],
			Unsigned: strings.Contains(row["type"], " unsigned"), NullableKey: row["key"] == "PRI" && row["null"] == "YES",
			AutoIncrement: strings.Contains(row["extra"], "auto_increment"), RefusesValues: strings.HasSuffix(row["extra"], "always"),
		}
		_, c.HasDefault = row["default"]
		_, _ = fmt.Sscanf(size, "%d,%d", &c.Size, &c.Scale) // either may be absent
		columns[strings.ToLower(row["field"])] = c
	})
	if err != nil && strings.HasPrefix(err.Error(), "Error 1146") { // MySQL has no such table
		err = nil
	}
	return columns, err
}

// A Cache keeps what [Read] returns. It is safe for concurrent use.
type Cache struct {
	tables sync.Map // of *entry, by model.Table
}

type entry struct {
	columns Columns
	read    time.Time
}

// Read returns the columns of a statement's table, as they were at most maxAge ago.
// A dry run gets those that are known, if any.
func (c *Cache) Read(db *gorm.DB, table model.Table, maxAge time.Duration) (Columns, error) {
	if known, ok := c.tables.Load(table); ok && (db.DryRun || time.Since(known.(*entry).read) < maxAge) {
		return known.(*entry).columns, nil
	}
	if db.DryRun || table.Name == "" {
		return nil, nil
	}
	columns, err := Read(db, table)
	if err == nil && len(columns) > 0 {
		c.tables.Store(table, &entry{columns, time.Now()})
	}
	return columns, err
}

// ServerIs reports whether the version that GORM's MySQL driver has fetched names a product.
func ServerIs(db *gorm.DB, product string) bool {
	dialector := reflect.Indirect(reflect.ValueOf(db.Dialector))
	return dialector.Kind() == reflect.Struct && strings.Contains(dialector.FieldByName("ServerVersion").String(), product)
}

// A Query is one of the plugin's own. No callback sees it, so no scope hides rows
// from it and no resolver sends it to a replica.
type Query struct{ *gorm.Statement }

// NewQuery starts a query on a statement's connection and table.
func NewQuery(s *gorm.Statement, parts ...any) Query {
	q := Query{&gorm.Statement{DB: s.DB, ConnPool: s.ConnPool, Context: s.Context, Schema: s.Schema, Table: s.Table, TableExpr: s.TableExpr}}
	switch pool := s.ConnPool.(type) { // The text varies, and would fill the cache of prepared statements.
	case *gorm.PreparedStmtDB:
		q.ConnPool = pool.ConnPool
	case *gorm.PreparedStmtTX:
		q.ConnPool = pool.Tx
	}
	q.Add(parts...)
	return q
}

// Add appends SQL text, numbers, expressions, and quoted tables and columns.
func (q Query) Add(parts ...any) {
	for _, part := range parts {
		switch part := part.(type) {
		case string, int:
			fmt.Fprint(&q.SQL, part)
		case []string:
			for i, column := range part {
				if i > 0 {
					q.SQL.WriteString(", ")
				}
				q.WriteQuoted(clause.Column{Name: column})
			}
		case clause.Expression:
			part.Build(q.Statement)
		default:
			q.WriteQuoted(part)
		}
	}
}

// Each runs the query, and logs it as GORM does its own. The caller reports an error.
func (q Query) Each(scan func(*sql.Rows) error) error {
	began, count := time.Now(), int64(0)
	defer q.Logger.Trace(q.Context, began, func() (string, int64) {
		text, vars := q.SQL.String(), q.Vars
		if filter, ok := q.Logger.(gorm.ParamsFilter); ok {
			text, vars = filter.ParamsFilter(q.Context, text, vars...)
		}
		return q.Explain(text, vars...), count
	}, nil)
	rows, err := q.ConnPool.QueryContext(q.Context, q.SQL.String(), q.Vars...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for ; rows.Next(); count++ {
		if err := scan(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// EachAsText passes on each row as text, by the lower-case names of its columns. NULL is left out.
func (q Query) EachAsText(use func(row map[string]string)) error {
	return q.Each(func(rows *sql.Rows) error {
		names, _ := rows.Columns() // Scan meets the same error
		values, dest, row := make([]sql.NullString, len(names)), make([]any, len(names)), map[string]string{}
		for i := range values {
			dest[i] = &values[i]
		}
		err := rows.Scan(dest...)
		for i, name := range names {
			if values[i].Valid {
				row[strings.ToLower(name)] = values[i].String
			}
		}
		use(row)
		return err
	})
}
