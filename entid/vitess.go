package entid

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
)

// findSkipped gives the one row of an upsert its stored key, after Vitess has sent it to no
// shard. It does that when a unique lookup vindex has the row's value under another key.
func (in *insert) findSkipped(ctx context.Context, conn dialect.ExecQuerier) error {
	spec := in.rows[0]
	show := entsql.Dialect(dialect.MySQL).String(func(b *entsql.Builder) {
		if b.WriteString("SHOW VSCHEMA VINDEXES ON "); spec.Schema != "" {
			b.Ident(spec.Schema).WriteByte('.')
		}
		b.Ident(spec.Table)
	})
	var rows entsql.Rows
	var vindexes []struct{ Columns, Name, Type, Params, Owner string }
	err := conn.Query(ctx, show, []any{}, &rows)
	if err == nil {
		err = errors.Join(entsql.ScanSlice(rows, &vindexes), rows.Close())
	}
	var stored []int64
	for _, vindex := range vindexes {
		columns, equal := strings.Split(vindex.Columns, ", "), []*entsql.Predicate{}
		for _, f := range spec.Fields {
			if slices.Contains(columns, f.Column) {
				equal = append(equal, entsql.EQ(f.Column, f.Value))
			}
		}
		if err == nil && stored == nil && vindex.Owner != "" && strings.Contains(vindex.Type, "unique") && len(equal) == len(columns) {
			stored, err = in.keysWhere(ctx, conn, entsql.And(equal...))
		}
	}
	if err != nil || len(stored) != 1 {
		return errors.Join(fmt.Errorf("entid: %w", ErrNotStored), err)
	}
	in.setKey(0, stored[0])
	return nil
}
