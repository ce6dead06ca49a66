package assigner

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"time"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/sqldb"
)

// sqlStore is a FailoverStore on the user's database. Some drivers ignore their context,
// so each call goes through package await.
type sqlStore struct {
	db               *sqldb.DB
	opts             sqldb.Options
	workers, layouts string    // the tables, quoted
	identity         string    // an expression for Server.ID
	recreated        time.Time // for Server.Started
}

func openSQL(ctx context.Context, pool *sql.DB, opts sqldb.Options) (Store, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	return await.Call(ctx, func() (Store, error) {
		db, err := sqldb.Open(ctx, pool, opts.Dialect)
		if err != nil {
			return nil, err
		}
		return newSQLStore(ctx, db, opts)
	})
}

func newSQLStore(ctx context.Context, db *sqldb.DB, opts sqldb.Options) (Store, error) {
	workers, layouts := tables(opts.Table, db.Dialect)
	if db.InMemory() {
		return sqldb.Shared(db, workers.name, newMemoryStore), nil
	}
	if err := requireTables(ctx, db, opts); err != nil {
		return nil, err
	}
	identity, err := db.Identity(ctx, workers.name)
	if err != nil {
		return nil, err
	}
	recreated, err := db.Recreated(ctx, workers.name)
	if err != nil {
		return nil, err
	}
	return &sqlStore{db, opts, db.QuoteTable(workers.name), db.QuoteTable(layouts.name), identity, recreated}, nil
}

func requireTables(ctx context.Context, db *sqldb.DB, opts sqldb.Options) error {
	workers, layouts := tables(opts.Table, db.Dialect)
	for _, t := range []table{workers, layouts} {
		if err := db.Require(ctx, t.name, t.columns, t.ddl, opts.MustExist); err != nil {
			return fmt.Errorf("%w (assigner.Schema returns the tables' DDL)", err)
		}
	}
	return nil
}

func (s *sqlStore) Now(ctx context.Context) (time.Time, error) {
	return await.Call(ctx, func() (time.Time, error) { return s.db.Clock(ctx) })
}

func (s *sqlStore) Layout(ctx context.Context, namespace string) (string, error) {
	layout, err := await.Call(ctx, func() (layout string, err error) {
		err = s.db.Read(ctx, func(tx sqldb.Tx) error {
			return tx.QueryRow(ctx, "SELECT layout FROM "+s.layouts+" WHERE namespace = ?", namespace).Scan(&layout)
		})
		return layout, err
	})
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", nil
	case err == nil && layout == "":
		return "", fmt.Errorf("the layout record of namespace %q is damaged: it is empty", namespace)
	}
	return layout, err
}

func (s *sqlStore) Pin(ctx context.Context, namespace, layout string) error {
	return s.insert(ctx, "INSERT INTO "+s.layouts+" (namespace, layout) VALUES (?, ?)"+s.db.OrNothing("namespace"), namespace, layout)
}

func (s *sqlStore) List(ctx context.Context, namespace string) ([]Record, error) {
	return s.read(ctx, "namespace = ?", namespace)
}

func (s *sqlStore) Get(ctx context.Context, namespace string, worker int) (Record, bool, error) {
	records, err := s.read(ctx, "namespace = ? AND worker = ?", namespace, worker)
	if err != nil || len(records) == 0 {
		return Record{}, false, err
	}
	return records[0], true, nil
}

func (s *sqlStore) Create(ctx context.Context, namespace string, r Record) error {
	return s.insert(ctx, "INSERT INTO "+s.workers+" (namespace, "+workerColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?)"+s.db.OrNothing("worker"),
		namespace, r.Worker, r.Owner, r.Until, r.Host, r.PID, toMillis(r.Claimed), toMillis(r.Renewed))
}

func (s *sqlStore) Swap(ctx context.Context, namespace string, old, next Record) (bool, error) {
	swapped, _, err := s.SwapAndIdentify(ctx, namespace, old, next)
	return swapped, err
}

// SwapAndIdentify denies a swap that changes no value on MySQL, which counts no row then.
func (s *sqlStore) SwapAndIdentify(ctx context.Context, namespace string, old, next Record) (bool, Server, error) {
	server, err := await.Call(ctx, func() (server Server, err error) {
		err = s.db.Write(ctx, func(tx sqldb.Tx) error {
			server = Server{}
			rows, err := tx.Exec(ctx, "UPDATE "+s.workers+" SET owner = ?, until_tick = ?, host = ?, pid = ?, claimed_ms = ?, renewed_ms = ?"+
				" WHERE namespace = ? AND worker = ? AND owner = ? AND until_tick = ?",
				next.Owner, next.Until, next.Host, next.PID, toMillis(next.Claimed), toMillis(next.Renewed),
				namespace, old.Worker, old.Owner, old.Until)
			if err != nil || rows != 1 {
				return err
			}
			var ms int64
			err = tx.QueryRow(ctx, "SELECT "+s.identity+", "+s.db.Now()).Scan(&server.ID, &ms)
			server.Now, server.Started = time.UnixMilli(ms), s.recreated
			return err
		})
		return server, err
	})
	return err == nil && !server.Now.IsZero(), server, err
}

func (s *sqlStore) insert(ctx context.Context, statement string, args ...any) error {
	_, err := await.Call(ctx, func() (struct{}, error) {
		return struct{}{}, s.db.Write(ctx, func(tx sqldb.Tx) error {
			_, err := tx.Exec(ctx, statement, args...)
			return err
		})
	})
	return err
}

func (s *sqlStore) read(ctx context.Context, where string, args ...any) ([]Record, error) {
	return await.Call(ctx, func() ([]Record, error) { return s.query(ctx, where, args) })
}

func (s *sqlStore) query(ctx context.Context, where string, args []any) (records []Record, err error) {
	scan := func(rows *sql.Rows) error {
		var r Record
		var claimed, renewed int64
		if err := rows.Scan(&r.Worker, &r.Owner, &r.Until, &r.Host, &r.PID, &claimed, &renewed); err != nil {
			return fmt.Errorf("a record in %s is damaged: %w", s.workers, err)
		}
		r.Claimed, r.Renewed = fromMillis(claimed), fromMillis(renewed)
		records = append(records, r)
		return nil
	}
	err = s.db.Read(ctx, func(tx sqldb.Tx) error {
		records = nil
		return tx.Query(ctx, scan, "SELECT "+workerColumns+" FROM "+s.workers+" WHERE "+where, args...)
	})
	return records, err
}

// Times are stored as Unix milliseconds, which no time zone or DSN can change. The
// zero Time is stored as 0.

func toMillis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

func fromMillis(ms int64) time.Time {
	if ms == 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
