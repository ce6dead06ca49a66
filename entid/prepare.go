package entid

import (
	"context"
	"database/sql"
	"reflect"
	"slices"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"entgo.io/ent/dialect/sql/sqlgraph"

	"github.com/firnid/firn/sqltype"
)

// PrepareCreate is only for the code that Firn's extension generates. It readies the
// spec of one row, and for an upsert replaces the builder's driver. The entity keeps
// the client's, even if the builder has been saved before.
func PrepareCreate(spec *sqlgraph.CreateSpec, builder, entity *dialect.Driver) {
	if used, ok := (*builder).(*insertDriver); ok {
		*builder, *entity = used.Driver, used.Driver
	}
	if spec.ID.Value == nil {
		return
	}
	if keyIn(spec) == unfilledInteger { // Ent validates no row that it adds to an edge schema.
		spec.ID.Value = sqltype.Unset
	} else if len(spec.OnConflict) > 0 {
		*builder = newInsert(*builder, []*sqlgraph.CreateSpec{spec}, &spec.OnConflict, nil)
	}
}

// PrepareBulk is only for the code that Firn's extension generates. It readies spec, and
// returns the driver to run it on. For each row, entity points to the key of its entity
// and reports whether [Hook] set that key.
func PrepareBulk[K comparable](spec *sqlgraph.BatchCreateSpec, drv dialect.Driver, entity func(row int) (key *K, isNew bool)) dialect.Driver {
	if len(spec.OnConflict) == 0 && !slices.ContainsFunc(spec.Nodes, hasEdgesInOtherRows) {
		// Ent reads nothing back if the first row's key is an ordinary field, which saves SQLite a quarter of the time.
		first := *spec.Nodes[0]
		first.ID, first.Fields = nil, append(slices.Clip(first.Fields), first.ID)
		spec.Nodes = append([]*sqlgraph.CreateSpec{&first}, spec.Nodes[1:]...)
		return drv
	}
	return newInsert(drv, spec.Nodes, &spec.OnConflict, func(row int) (reflect.Value, bool) {
		key, isNew := entity(row)
		return reflect.ValueOf(key).Elem(), isNew
	})
}

// An insertDriver is a builder's driver for one Save; the client never has it. Ent's
// first statement is the insert, and the others add edges with the keys that it left.
type insertDriver struct {
	dialect.Driver
	insert *insert
}

func (d *insertDriver) Exec(ctx context.Context, query string, args, v any) error {
	if d.insert.readsBack() {
		return d.execInTx(ctx, query, args, v)
	}
	return d.insert.exec(ctx, d.Driver, query, args, v)
}

// execInTx keeps a driver or a proxy from reading the new keys on a replica.
func (d *insertDriver) execInTx(ctx context.Context, query string, args, v any) error {
	tx, err := begin(ctx, d.Driver)
	if err != nil {
		return err
	}
	if err := d.insert.exec(ctx, tx, query, args, v); err != nil {
		_ = tx.Rollback() // The first error is the cause.
		return err
	}
	return tx.Commit()
}

func (d *insertDriver) Query(ctx context.Context, query string, args, v any) error {
	return d.insert.query(ctx, d.Driver, query, args, v)
}

func (d *insertDriver) Tx(ctx context.Context) (dialect.Tx, error) {
	tx, err := d.Driver.Tx(ctx)
	if err != nil {
		return nil, err
	}
	return &insertTx{tx, d.insert}, nil
}

type insertTx struct {
	dialect.Tx
	insert *insert
}

func (t *insertTx) Exec(ctx context.Context, query string, args, v any) error {
	return t.insert.exec(ctx, t.Tx, query, args, v)
}

func (t *insertTx) Query(ctx context.Context, query string, args, v any) error {
	return t.insert.query(ctx, t.Tx, query, args, v)
}

// begin is drv.Tx, which panics in a driver that Ent made for an open transaction.
func begin(ctx context.Context, drv dialect.Driver) (dialect.Tx, error) {
	if d, ok := drv.(*entsql.Driver); ok {
		if _, isPool := d.ExecQuerier.(*sql.DB); !isPool {
			return dialect.NopTx(drv), nil
		}
	}
	return drv.Tx(ctx)
}
