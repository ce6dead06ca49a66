package audit

import (
	"context"
	"fmt"
	"strings"

	"github.com/firnid/firn/internal/sqldb"
)

const pg = sqldb.Postgres

type postgres struct{ reader }

// An ALTER that waits for its lock holds up every query behind it. It gives up sooner
// than a deadlock is looked for, so that the script is the one to fail, not a writer.
func (postgres) session() []string {
	return []string{"SET client_encoding = 'UTF8'", "SET lock_timeout = '500ms'"}
}

// postgresColumns leaves out inherited columns, a partition's included, which change
// with their parent's. An obstacle is what makes PostgreSQL refuse a change of type, in
// the table or in any that inherits from it.
const postgresColumns = `
	WITH RECURSIVE descendants (root, member) AS (
		SELECT oid, oid FROM pg_class WHERE relkind IN ('r', 'p') AND NOT relispartition
		UNION SELECT root, inhrelid FROM descendants JOIN pg_inherits ON inhparent = member
	), trees AS (SELECT root, array_agg(member) AS members FROM descendants GROUP BY root)
	SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
		b.text, CASE WHEN b.text THEN GREATEST(b.mod - 4, 0) ELSE 0 END, b.narrow, b.type = 'numeric'::regtype,
		CASE WHEN a.attnum = ANY (k.conkey) THEN cardinality(k.conkey) ELSE 0 END, k.oid IS NULL,
		a.attidentity::text, a.attgenerated <> '', COALESCE(pg_get_expr(d.adbin, d.adrelid), ''),
		CASE WHEN d.oid IS NULL THEN COALESCE(pg_get_expr(t.typdefaultbin, 0), '') ELSE '' END,
		CASE WHEN b.narrow THEN COALESCE((
			SELECT string_agg(DISTINCT obstacle, ', ')
			FROM pg_attribute m JOIN pg_class mc ON mc.oid = m.attrelid, LATERAL (
				SELECT 'the partition key of ' || mc.oid::regclass FROM pg_depend e
				WHERE e.classid = 'pg_class'::regclass AND e.objid = mc.oid AND e.objsubid = m.attnum AND e.deptype = 'i'
				UNION ALL
				SELECT regexp_replace(pg_describe_object(e.classid, e.objid, e.objsubid), '^rule _RETURN on ', '') FROM pg_depend e
				WHERE e.refclassid = 'pg_class'::regclass AND e.refobjid = mc.oid AND e.refobjsubid = m.attnum AND (
					e.classid IN ('pg_rewrite'::regclass, 'pg_trigger'::regclass, 'pg_policy'::regclass, 'pg_proc'::regclass, 'pg_publication_rel'::regclass)
					OR e.classid = 'pg_attrdef'::regclass AND e.objid NOT IN (SELECT oid FROM pg_attrdef WHERE adrelid = mc.oid AND adnum = m.attnum)
					OR e.classid = 'pg_class'::regclass AND e.objid = mc.oid)
				UNION ALL
				SELECT pg_describe_object(e.classid, e.objid, e.objsubid) FROM pg_depend e JOIN pg_class holder ON holder.oid = e.objid
				WHERE e.refclassid = 'pg_type'::regclass AND e.refobjid IN (mc.reltype, (SELECT typarray FROM pg_type WHERE oid = mc.reltype))
					AND e.classid = 'pg_class'::regclass AND holder.relkind IN ('r', 'p', 'm')
				UNION ALL
				SELECT 'type ' || mc.reloftype::regtype WHERE mc.reloftype <> 0
				UNION ALL
				SELECT 'another parent of ' || mc.oid::regclass WHERE m.attinhcount > 1
			) found (obstacle)
			WHERE m.attrelid = ANY (trees.members) AND m.attname = a.attname), '') ELSE '' END
	FROM trees
		JOIN pg_class c ON c.oid = trees.root
		JOIN pg_attribute a ON a.attrelid = c.oid
		JOIN pg_namespace n ON n.oid = c.relnamespace
		JOIN pg_type t ON t.oid = a.atttypid
		LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum
		LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p',
		LATERAL (
			SELECT type, mod, type IN ('varchar'::regtype, 'bpchar'::regtype, 'text'::regtype) AS text,
				type IN ('int2'::regtype, 'int4'::regtype) OR type = 'numeric'::regtype AND mod >= 4 AND (mod - 4) >> 16 < 19 AS narrow
			FROM (SELECT COALESCE(NULLIF(t.typbasetype, 0), t.oid), GREATEST(a.atttypmod, t.typtypmod)) base (type, mod)) b
	WHERE a.attnum > 0 AND NOT a.attisdropped AND a.attinhcount = 0 AND n.nspname !~ '^(pg_|information_schema$)'
		AND NOT EXISTS (SELECT FROM pg_depend x WHERE x.classid = 'pg_class'::regclass AND x.objid = c.oid AND x.deptype = 'e')
		AND (b.text OR b.type IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype)
			OR b.type = 'numeric'::regtype AND (b.mod < 4 OR (b.mod - 4) & 65535 = 0))
	ORDER BY 1, 2, a.attnum`

// postgresTriggers lists those that run before each row is inserted.
const postgresTriggers = `
	SELECT n.nspname, c.relname, g.tgname, p.prosrc
	FROM pg_trigger g
		JOIN pg_proc p ON p.oid = g.tgfoid
		JOIN pg_class c ON c.oid = COALESCE(pg_partition_root(g.tgrelid), g.tgrelid)
		JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE g.tgtype & 7 = 7 AND g.tgenabled IN ('O', 'A')`

// postgresForeignKeys counts a partition's own foreign key as its root's.
const postgresForeignKeys = `
	SELECT k.oid::text, cn.nspname, c.relname, ca.attname, pn.nspname, p.relname, pa.attname
	FROM pg_constraint k
		CROSS JOIN LATERAL unnest(k.conkey, k.confkey) AS pair (child, parent)
		JOIN pg_attribute ca ON ca.attrelid = k.conrelid AND ca.attnum = pair.child
		JOIN pg_attribute pa ON pa.attrelid = k.confrelid AND pa.attnum = pair.parent
		JOIN pg_class c ON c.oid = COALESCE(pg_partition_root(k.conrelid), k.conrelid)
		JOIN pg_class p ON p.oid = COALESCE(pg_partition_root(k.confrelid), k.confrelid)
		JOIN pg_namespace cn ON cn.oid = c.relnamespace
		JOIN pg_namespace pn ON pn.oid = p.relnamespace
	WHERE k.contype = 'f' AND k.conparentid = 0
	ORDER BY 2, 3, k.oid`

// postgresBounds lists the columns whose range partitions end, and where. The end of a partition
// that is itself divided by such a column counts as its root's.
const postgresBounds = `
	SELECT n.nspname, c.relname, a.attname, max(substring(pg_get_expr(part.relpartbound, part.oid) FROM ' TO \(''?(\d+)')::float8) AS bound
	FROM pg_partitioned_table p
		JOIN pg_attribute a ON a.attrelid = p.partrelid AND a.attnum = p.partattrs[0]
		JOIN pg_inherits ON inhparent = p.partrelid
		JOIN pg_class part ON part.oid = inhrelid
		JOIN pg_class c ON c.oid = pg_partition_root(p.partrelid)
		JOIN pg_namespace n ON n.oid = c.relnamespace
	WHERE p.partstrat = 'r' AND p.partdefid = 0
	GROUP BY p.partrelid, 1, 2, 3
	HAVING bool_and(pg_get_expr(part.relpartbound, part.oid) ~ ' TO \(''?\d')
	ORDER BY bound`

const postgresFunction = `SELECT pronamespace::regnamespace || '.firn_next_id' FROM pg_proc WHERE oid = to_regprocedure('firn_next_id()')`

func (p postgres) catalog(ctx context.Context) (*catalog, error) {
	c := new(catalog)
	var col column
	var generated bool
	var fallback string
	err := p.each(ctx, postgresColumns, nil, []any{
		&col.table.schema, &col.table.name, &col.name, &col.kind, &col.text, &col.length, &col.narrow, &col.decimal,
		&col.primary, &col.keyless, &col.identity, &generated, &fallback, &col.domainDefault, &col.obstacle,
	}, func() {
		switch col.filler = fillerOf(fallback + col.domainDefault); {
		case generated:
			col.filler = otherColumns
		case col.identity != "":
			col.filler = sequence
		}
		c.columns = append(c.columns, new(col))
	})
	if err != nil {
		return nil, err
	}
	var t table
	var name, body string
	if err := p.each(ctx, postgresTriggers, nil, []any{&t.schema, &t.name, &name, &body}, func() { c.addTrigger(t, name, body) }); err != nil {
		return nil, err
	}
	var bound float64
	err = p.each(ctx, postgresBounds, nil, []any{&t.schema, &t.name, &name, &bound}, func() {
		for _, col := range where(c.of(t), func(col *column) bool { return col.name == name }) {
			col.bound = bound
		}
	})
	if err != nil {
		return nil, err
	}
	if err := p.each(ctx, postgresFunction, nil, []any{&c.function}, func() {}); err != nil {
		return nil, err
	}
	var key foreignKey
	var from, to string
	return c, p.each(ctx, postgresForeignKeys, nil,
		[]any{&key.name, &key.child.schema, &key.child.name, &from, &key.parent.schema, &key.parent.name, &to},
		func() { c.link(key, from, to) })
}

// widen needs no lock of its own: a foreign key works between integers of any widths. It does
// not work from a numeric to an integer, so a numeric stays one.
func (postgres) widen(_ context.Context, g group) (Finding, error) {
	finding := Finding{Advice: "The first script widens the columns. PostgreSQL rewrites each table, and locks it meanwhile. " +
		"A prepared statement that returns one then fails once on each connection; with pgx, first set default_query_exec_mode=exec in the old writers' DSN."}
	for _, columns := range byTable(g.columns) {
		var clauses []string
		for _, c := range columns {
			if c.obstacle != "" {
				finding.Advice += fmt.Sprintf(" It leaves out %v, which PostgreSQL will not change while %s uses it: "+
					"drop that, change the type to bigint and create it again, in one transaction.", c, c.obstacle)
				continue
			}
			wide := "bigint"
			if c.decimal {
				wide = "numeric(19)"
			}
			clauses = append(clauses, "ALTER COLUMN "+pg.Quote(c.name)+" TYPE "+wide)
			if c.domainDefault != "" {
				clauses = append(clauses, "ALTER COLUMN "+pg.Quote(c.name)+" SET DEFAULT "+c.domainDefault)
			}
		}
		if len(clauses) > 0 {
			finding.before = append(finding.before, "ALTER TABLE "+quoteTable(pg, columns[0].table)+" "+strings.Join(clauses, ", "))
		}
	}
	return finding, nil
}

func (postgres) isRaised(context.Context, *column) (bool, error) { return false, nil }

func (postgres) stopFilling(_ context.Context, key *column) ([]string, error) {
	switch {
	case key.identity != "":
		return []string{alterColumn(key, "DROP IDENTITY")}, nil
	case key.domainDefault != "":
		return []string{alterColumn(key, "SET DEFAULT NULL")}, nil
	}
	return []string{alterColumn(key, "DROP DEFAULT")}, nil
}

func alterColumn(c *column, change string) string {
	return "ALTER TABLE " + quoteTable(pg, c.table) + " ALTER COLUMN " + pg.Quote(c.name) + " " + change
}
