package lookup

import (
	"database/sql"
	"regexp"
	"slices"
	"strings"

	"gorm.io/gorm/clause"
)

// Each query lists the terms of a table's indexes in order, under the names of MySQL's SHOW INDEX.
// A term that a lookup cannot use has no column_name.
var indexQueries = map[string]string{
	"mysql": `SHOW INDEX FROM @table`,

	"sqlite": `SELECT i.name AS key_name, NOT i."unique" OR i.origin = 'pk' AS non_unique, t.coll AS collated,
	CASE WHEN NOT i.partial OR m.sql IS NOT NULL THEN t.name END AS column_name, CASE WHEN i.partial THEN m.sql END AS definition
FROM pragma_index_list(@name, @schema) AS i JOIN pragma_index_xinfo(i.name, @schema) AS t
LEFT JOIN sqlite_master AS m ON m.type = 'index' AND m.name = i.name AND coalesce(@schema, 'main') = 'main'
WHERE t.key ORDER BY i.name, t.seqno`,

	"postgres": `SELECT c.relname AS key_name, (NOT i.indisunique OR i.indisprimary)::int AS non_unique,
	CASE WHEN t.attcollation = i.indcollation[n - 1] THEN t.attname END AS column_name,
	pg_get_indexdef(i.indexrelid, n, false) AS term, pg_get_expr(i.indpred, i.indrelid) AS predicate
FROM pg_index AS i JOIN pg_class AS c ON c.oid = i.indexrelid CROSS JOIN generate_series(1, i.indnkeyatts) AS n
LEFT JOIN pg_attribute AS t ON t.attrelid = i.indrelid AND t.attnum = i.indkey[n - 1]
WHERE i.indrelid = to_regclass(@quoted) AND i.indisvalid AND has_table_privilege(i.indrelid, 'SELECT') ORDER BY c.relname, n`,
}

const quoted = "\"[^\"]*\"|`[^`]*`"

var (
	withoutAlias = regexp.MustCompile(`^(` + quoted + `|\S)+`)
	beforeWhere  = regexp.MustCompile(`(?is)^(` + quoted + `|'[^']*'|\[[^]]*]|--[^\n]*|/\*.*?\*/|.)*?\bWHERE\b`)
	// Other expressions may fail on a row that is outside their index.
	foldsCase = regexp.MustCompile(`^(lower|upper)\((\("?\w+"?\)::text|"?\w+"?)\)$`)
	unquote   = strings.NewReplacer("`", "", `"`, "")
)

// readUniques asks the database for the table's unique indexes, since a migration may have
// made some that the model does not declare. It leaves out those that a lookup cannot use.
func (u *Upsert) readUniques() (uniques []Unique, err error) {
	text, known := indexQueries[u.stmt.Name()]
	if !known {
		return nil, nil
	}
	q, unusable := u.newQuery(), map[string]bool{}
	q.write(clause.NamedExpr{SQL: text, Vars: u.tableNames()})
	err = q.each(func(rows *sql.Rows) error {
		row, err := scanByName(rows)
		name := row["key_name"]
		if err != nil || row["non_unique"] != "0" || name == "PRIMARY" {
			return err
		}
		if len(uniques) == 0 || uniques[len(uniques)-1].name != name {
			uniques = append(uniques, Unique{name: name, where: conditionIn(row)})
		}
		index, t := &uniques[len(uniques)-1], termIn(row)
		index.terms = append(index.terms, t)
		// MySQL would scan the table for want of a visible B-tree, and lock all of it.
		scans := u.MySQL && (row["index_type"] != "BTREE" || row["visible"] == "NO" || row["ignored"] == "YES")
		if scans || t.Name == "" || t.Raw && len(columnsIn(t.Name, u.Schema)) == 0 || u.changes(*index) {
			unusable[name] = true
		}
		return nil
	})
	if len(unusable) > 0 && !u.OnlySkips() {
		return nil, err // another index may lead to a row that conflicted too, but was not the one updated
	}
	return slices.DeleteFunc(uniques, func(index Unique) bool { return unusable[index.name] }), err
}

func termIn(row map[string]string) term {
	if foldsCase.MatchString(row["term"]) {
		return term{Column: clause.Column{Name: row["term"], Raw: true}}
	}
	return term{clause.Column{Name: row["column_name"]}, row["collated"]}
}

// conditionIn returns the condition of a partial index, or nil.
func conditionIn(row map[string]string) clause.Expression {
	where := row["predicate"] + beforeWhere.ReplaceAllString(row["definition"], "")
	if where == "" {
		return nil
	}
	return verbatim(where + "\n") // it may end in a comment
}

// scanByName reads a row as text, by the lower-case names of its columns. NULL is empty.
func scanByName(rows *sql.Rows) (map[string]string, error) {
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values, dest := make([]sql.NullString, len(names)), make([]any, len(names))
	for i := range values {
		dest[i] = &values[i]
	}
	err = rows.Scan(dest...)
	row := make(map[string]string, len(names))
	for i, name := range names {
		row[strings.ToLower(name)] = values[i].String
	}
	return row, err
}

// tableNames names the upsert's table in each of the ways that the queries need.
func (u *Upsert) tableNames() []any {
	q := u.newQuery()
	q.write(q.table)
	table := withoutAlias.FindString(q.SQL.String())
	schema, name, qualified := strings.Cut(unquote.Replace(table), ".")
	if !qualified {
		name = schema
	}
	return []any{
		sql.Named("table", verbatim(table)), sql.Named("quoted", table),
		sql.Named("schema", sql.NullString{String: schema, Valid: qualified}), sql.Named("name", name),
	}
}
