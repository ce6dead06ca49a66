package entid

import (
	"context"
	"database/sql"
	"sync"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
)

// OpenDB is [entsql.OpenDB] with upserts made safe. A hook cannot tell an
// upsert from a create, so it draws a key that the database may never store.
// Through this driver an upsert never replaces a stored key, and its edges
// either reach the stored row or fail with [ErrNotStored].
//
// It acts only on upserts of Firn's keys, and adds a query only to a bulk upsert
// with edges on MySQL. It is safe for concurrent use.
func OpenDB(dialectName string, db *sql.DB) dialect.Driver {
	return poolDriver{entsql.OpenDB(dialectName, db)}
}

type poolDriver struct{ *entsql.Driver }

func (d poolDriver) Exec(ctx context.Context, query string, args, v any) error {
	return conn{Conn: d.Conn}.exec(ctx, query, args, v)
}

func (d poolDriver) Query(ctx context.Context, query string, args, v any) error {
	return conn{Conn: d.Conn}.query(ctx, query, args, v)
}

func (d poolDriver) Tx(ctx context.Context) (dialect.Tx, error) { return d.BeginTx(ctx, nil) }

func (d poolDriver) BeginTx(ctx context.Context, opts *sql.TxOptions) (dialect.Tx, error) {
	tx, err := d.Driver.BeginTx(ctx, opts)
	if err != nil {
		return nil, err
	}
	return &txDriver{Tx: tx.(*entsql.Tx)}, nil
}

type txDriver struct {
	*entsql.Tx
	doubts sync.Map
}

func (t *txDriver) Exec(ctx context.Context, query string, args, v any) error {
	return conn{t.Conn, &t.doubts}.exec(ctx, query, args, v)
}

func (t *txDriver) Query(ctx context.Context, query string, args, v any) error {
	return conn{t.Conn, &t.doubts}.query(ctx, query, args, v)
}
