package audit

import (
	"context"
	"fmt"

	"github.com/firnid/firn/internal/sqldb"
)

const (
	lite = sqldb.SQLite

	// guardPrefix and a table's name make the name of the trigger that insists on a key.
	guardPrefix = "firn_key_"
)

type sqlite struct{ reader }

func (sqlite) session() []string { return nil }

// catalog reads only keys, because every integer in SQLite has 64 bits and text has no
// limit. A primary key without an index of its own is the rowid, which SQLite fills.
func (s sqlite) catalog(ctx context.Context) (*catalog, error) {
	c := new(catalog)
	var col column
	var rowid, guarded bool
	var fallback string
	return c, s.each(ctx, `
		SELECT t.name, c.name, c.type, c.type NOT LIKE '%int%', (SELECT max(pk) FROM pragma_table_info(t.name)), COALESCE(c.dflt_value, ''),
			NOT EXISTS (SELECT 1 FROM pragma_index_list(t.name) WHERE origin = 'pk'),
			? || t.name IN (SELECT name FROM sqlite_master WHERE type = 'trigger')
		FROM pragma_table_list t, pragma_table_info(t.name) c
		WHERE t.schema = 'main' AND t.type = 'table' AND c.pk > 0 AND (c.type LIKE '%int%' OR c.type LIKE '%char%' OR c.type LIKE '%text%')
		ORDER BY t.name, c.cid`,
		[]any{guardPrefix}, []any{&col.table.name, &col.name, &col.kind, &col.text, &col.primary, &fallback, &rowid, &guarded},
		func() {
			switch col.filler = fillerOf(fallback); {
			case guarded:
				col.filler = nobody
			case rowid:
				col.filler = largestPlusOne
			case col.filler != nobody:
				col.filler = fixedDefault
			}
			c.columns = append(c.columns, new(col))
		})
}

func (sqlite) widen(_ context.Context, g group) (Finding, error) {
	return Finding{}, fmt.Errorf("%v cannot be narrow in SQLite", g.columns[0])
}

func (sqlite) isRaised(context.Context, *column) (bool, error) { return false, nil }

// stopFilling uses a trigger, since SQLite cannot change a key without rebuilding the
// table. Such a trigger sees -1 for a rowid that has yet to be chosen.
func (sqlite) stopFilling(_ context.Context, key *column) ([]string, error) {
	return []string{fmt.Sprintf(
		"CREATE TRIGGER %s BEFORE INSERT ON %s WHEN NEW.%s = -1 BEGIN SELECT RAISE(ABORT, 'the key must be set'); END",
		lite.Quote(guardPrefix+key.table.name), quoteTable(lite, key.table), lite.Quote(key.name))}, nil
}
