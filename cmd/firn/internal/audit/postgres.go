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
// with their parent's. An obstacle is what makes PostgreSQL refuse a change of type.
const postgresColumns = `
	SELECT n.nspname, c.relname, a.attname, format_type(a.atttypid, a.atttypmod),
		b.type IN ('int2'::regtype, 'int4'::regtype) OR b.type = 'numeric'::regtype AND b.mod >= 4 AND (b.mod - 4) >> 16 < 19,
		COALESCE((SELECT cardinality(k.conkey) FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'p' AND a.attnum = ANY (k.conkey)), 0),
		a.attidentity <> '' OR COALESCE(pg_get_expr(d.adbin, d.adrelid) LIKE 'nextval(%', false),
		a.attidentity::text,
		concat_ws(', ',
			(SELECT 'the partition key' FROM pg_partitioned_table p WHERE p.partrelid = c.oid AND a.attnum = ANY (p.partattrs)),
			(SELECT string_agg(DISTINCT regexp_replace(pg_describe_object(e.classid, e.objid, e.objsubid), '^rule _RETURN on ', ''), ', ')
				FROM pg_depend e
				WHERE e.refclassid = 'pg_class'::regclass AND e.refobjid = c.oid AND e.refobjsubid = a.attnum AND (
					e.classid IN ('pg_rewrite'::regclass, 'pg_trigger'::regclass, 'pg_policy'::regclass, 'pg_proc'::regclass, 'pg_publication_rel'::regclass)
					OR e.classid = 'pg_attrdef'::regclass AND e.objid IS DISTINCT FROM d.oid
					OR e.classid = 'pg_class'::regclass AND e.objid = c.oid)))
	FROM pg_attribute a
		JOIN pg_class c ON c.oid = a.attrelid
		JOIN pg_namespace n ON n.oid = c.relnamespace
		JOIN pg_type t ON t.oid = a.atttypid
		LEFT JOIN pg_attrdef d ON d.adrelid = c.oid AND d.adnum = a.attnum,
		LATERAL (SELECT COALESCE(NULLIF(t.typbasetype, 0), t.oid) AS type, GREATEST(a.atttypmod, t.typtypmod) AS mod) b
	WHERE c.relkind IN ('r', 'p') AND a.attnum > 0 AND NOT a.attisdropped AND a.attinhcount = 0
		AND n.nspname !~ '^(pg_|information_schema$)'
		AND NOT EXISTS (SELECT FROM pg_depend x WHERE x.classid = 'pg_class'::regclass AND x.objid = c.oid AND x.deptype = 'e')
		AND (b.type IN ('int2'::regtype, 'int4'::regtype, 'int8'::regtype) OR b.type = 'numeric'::regtype AND (b.mod < 4 OR (b.mod - 4) & 65535 = 0))
	ORDER BY 1, 2, a.attnum`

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

func (p postgres) catalog(ctx context.Context) (*catalog, error) {
	c := &catalog{dialect: pg}
	var col column
	err := p.each(ctx, postgresColumns, nil,
		[]any{&col.table.schema, &col.table.name, &col.name, &col.kind, &col.narrow, &col.primary, &col.counts, &col.identity, &col.obstacle},
		func() { c.columns = append(c.columns, new(col)) })
	if err != nil {
		return nil, err
	}
	var key foreignKey
	var from, to string
	return c, p.each(ctx, postgresForeignKeys, nil,
		[]any{&key.name, &key.child.schema, &key.child.name, &from, &key.parent.schema, &key.parent.name, &to},
		func() { c.link(key, from, to) })
}

// widen needs no lock of its own: a foreign key works between integers of any widths.
func (postgres) widen(_ context.Context, f family) (Finding, error) {
	finding := Finding{Advice: "The first script widens the columns. PostgreSQL rewrites each table, and locks it meanwhile. " +
		"A prepared statement that returns one then fails once on each connection; with pgx, first set default_query_exec_mode=exec in the old writers' DSN."}
	for _, columns := range byTable(f.columns) {
		var clauses []string
		for _, c := range columns {
			if c.obstacle != "" {
				finding.Advice += fmt.Sprintf(" It leaves out %v, which PostgreSQL will not change while %s uses it: "+
					"drop that, change the type to bigint and create it again, in one transaction.", c, c.obstacle)
				continue
			}
			clauses = append(clauses, "ALTER COLUMN "+pg.Quote(c.name)+" TYPE bigint")
		}
		if len(clauses) > 0 {
			finding.before = append(finding.before, "ALTER TABLE "+quoteTable(pg, columns[0].table)+" "+strings.Join(clauses, ", "))
		}
	}
	return finding, nil
}

// stopCounting needs no bridge: a sequence takes no notice of the keys that are stored.
func (postgres) stopCounting(_ context.Context, key *column, _ bool) (Finding, error) {
	alter := "ALTER TABLE " + quoteTable(pg, key.table) + " ALTER COLUMN " + pg.Quote(key.name)
	f := Finding{
		Advice: "Old and new writers can run together, since the sequence stays far below Firn's IDs; never set it to the largest key. " +
			"The second script makes a missing key an error.",
		after: []string{alter + " DROP DEFAULT"},
	}
	if key.identity != "" {
		f.Advice += " Until then, Ent's automatic migration fails on an identity column, unless schema.WithSkipChanges has it skip ModifyColumn."
		f.after = []string{alter + " DROP IDENTITY"}
	}
	if key.identity == "a" {
		f.Advice = "GENERATED ALWAYS refuses Firn's keys, and the first script lets them in. " + f.Advice
		f.before = []string{alter + " SET GENERATED BY DEFAULT"}
	}
	return f, nil
}
