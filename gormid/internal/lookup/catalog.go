package lookup

import (
	"database/sql"
	"regexp"
	"slices"
	"strings"

	"gorm.io/gorm/clause"
)

// Each query lists the terms of a table's unique indexes, but for its primary key: the index,
// the term, whether that is an expression, its collation, and the index's condition.
// The term is NULL if a lookup cannot use it.
const (
	mysqlIndexes = `SELECT index_name, column_name, FALSE, '', '' FROM information_schema.statistics
WHERE table_schema = COALESCE(NULLIF(@schema, ''), DATABASE()) AND table_name = @table AND non_unique = 0 AND index_name <> 'PRIMARY'
ORDER BY index_name, seq_in_index`

	sqliteIndexes = `SELECT i.name, CASE WHEN NOT i.partial OR m.sql IS NOT NULL THEN t.name END, FALSE, '"' || t.coll || '"', CASE WHEN i.partial THEN coalesce(m.sql, '') ELSE '' END
FROM pragma_index_list(@table) AS i JOIN pragma_index_xinfo(i.name) AS t LEFT JOIN sqlite_master AS m ON m.type = 'index' AND m.name = i.name
WHERE i."unique" AND i.origin <> 'pk' AND t.key ORDER BY i.name, t.seqno`

	// An expression is of use only if the model has the columns that it reads.
	postgresIndexes = `SELECT c.relname, coalesce(t.attname::text, CASE WHEN NOT EXISTS (
	SELECT FROM pg_depend JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
	WHERE classid = 'pg_class'::regclass AND objid = i.indexrelid AND attname NOT IN @columns
) THEN pg_get_indexdef(i.indexrelid, n, false) END), t.attname IS NULL, '', coalesce(pg_get_expr(i.indpred, i.indrelid), '')
FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indexrelid CROSS JOIN generate_series(1, i.indnkeyatts) AS n
LEFT JOIN pg_attribute AS t ON t.attrelid = i.indrelid AND t.attnum = i.indkey[n - 1]
WHERE i.indrelid = to_regclass(@quoted) AND i.indisunique AND NOT i.indisprimary ORDER BY c.relname, n`
)

var (
	withoutAlias = regexp.MustCompile("^(\"[^\"]*\"|`[^`]*`|\\S)+")
	sqliteWhere  = regexp.MustCompile(`(?is)^.*?\)\s*WHERE\b`)
	unquote      = strings.NewReplacer("`", "", `"`, "")
)

// readUniques asks the database for the table's unique indexes, since a migration
// may have made some that the model does not declare.
func (u *Upsert) readUniques() (uniques []Unique, err error) {
	dialect, usable := u.stmt.Name(), map[string]bool{}
	text := map[string]string{"mysql": mysqlIndexes, "sqlite": sqliteIndexes, "postgres": postgresIndexes}[dialect]
	if text == "" {
		return nil, nil
	}
	q := u.newQuery()
	q.write(clause.NamedExpr{SQL: text, Vars: u.catalogArgs()})
	err = q.each(func(rows *sql.Rows) error {
		var name, where string
		var source sql.NullString
		var t term
		if err := rows.Scan(&name, &source, &t.Raw, &t.collate, &where); err != nil {
			return err
		}
		if _, seen := usable[name]; !seen {
			usable[name], uniques = true, append(uniques, Unique{name: name})
		}
		index := &uniques[len(uniques)-1]
		t.Name, usable[name] = source.String, usable[name] && source.Valid
		index.terms = append(index.terms, t)
		if dialect == "sqlite" { // which keeps only the whole statement
			where = sqliteWhere.ReplaceAllString(where, "")
		}
		if where != "" {
			index.where = verbatim(where + "\n") // it may end in a comment
		}
		return nil
	})
	return slices.DeleteFunc(uniques, func(index Unique) bool { return !usable[index.name] }), err
}

// catalogArgs names the upsert's table in the ways that the queries need.
func (u *Upsert) catalogArgs() []any {
	q := u.newQuery()
	q.write(q.table)
	quoted := withoutAlias.FindString(q.SQL.String())
	schema, table, qualified := strings.Cut(unquote.Replace(quoted), ".")
	if !qualified {
		schema, table = "", schema
	}
	return []any{sql.Named("quoted", quoted), sql.Named("schema", schema), sql.Named("table", table), sql.Named("columns", u.Schema.DBNames)}
}
