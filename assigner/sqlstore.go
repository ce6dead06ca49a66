package assigner

import (
	"cmp"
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
	workers, layouts string    // the tables, quoted
	identity         string    // the columns of an sqldb.Identity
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
	name := cmp.Or(opts.Table, defaultTable)
	if db.InMemory() {
		return sqldb.Shared(db, name, newMemoryStore), nil
	}
	name, err := db.Locate(ctx, name)
	if err != nil {
		return nil, err
	}
	workers, layouts := tables(name, db.Dialect)
	s := &sqlStore{db: db, workers: db.QuoteTable(workers.name), layouts: db.QuoteTable(layouts.name)}
	for _, t := range []table{workers, layouts} {
		if err := db.Require(ctx, t.name, t.columns, t.ddl, opts.MustExist); errors.Is(err, sqldb.ErrSharded) {
			return nil, err
		} else if err != nil {
			return nil, fmt.Errorf("%w (assigner.Schema returns the tables' DDL)", err)
		}
	}
	if s.recreated, err = db.Recreated(ctx, name); err != nil {
		return nil, err
	}
	s.identity, err = db.Identity(ctx, name)
	return s, err
}

// beside returns the store in the lease file of a SQLite file.
func (s *sqlStore) beside() Store {
	return &fileStore{sqlStore{db: s.db.Beside("-firn"), workers: s.db.QuoteTable(defaultTable), identity: s.identity}}
}

// A fileStore makes its file and table with a record, since they can be deleted at any time.
type fileStore struct{ sqlStore }

func (s *fileStore) Create(ctx context.Context, namespace string, r Record) error {
	workers, _ := tables(defaultTable, sqldb.SQLite)
	if err := s.exec(ctx, workers.ddl); err != nil {
		return err
	}
	return s.sqlStore.Create(ctx, namespace, r)
}

// transact bounds a transaction of the kind that run makes, and says what to do about a missing table.
func transact[T any](ctx context.Context, run func(context.Context, func(sqldb.Tx) error) error, f func(sqldb.Tx) (T, error)) (T, error) {
	result, err := await.Call(ctx, func() (result T, err error) {
		err = run(ctx, func(tx sqldb.Tx) (err error) {
			result, err = f(tx)
			return err
		})
		return result, err
	})
	if sqldb.IsMissingTable(err) {
		err = fmt.Errorf("%w; unless a restore is under way, start a new process or run the DDL from assigner.Schema, "+
			"and exclude Firn's tables from the tool that dropped them", err)
	}
	return result, err
}

func (s *sqlStore) Now(ctx context.Context) (time.Time, error) {
	return await.Call(ctx, func() (time.Time, error) { return s.db.Clock(ctx) })
}

func (s *sqlStore) Layout(ctx context.Context, namespace string) (string, error) {
	layout, err := transact(ctx, s.db.Read, func(tx sqldb.Tx) (layout string, err error) {
		err = tx.QueryRow(ctx, "SELECT layout FROM "+s.layouts+" WHERE namespace = ?", namespace).Scan(&layout)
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
	return s.exec(ctx, "INSERT INTO "+s.layouts+" (namespace, layout) VALUES (?, ?)"+s.db.OrNothing("namespace"), namespace, layout)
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
	return s.exec(ctx, "INSERT INTO "+s.workers+" (namespace, "+workerColumns+") VALUES (?, ?, ?, ?, ?, ?, ?, ?)"+s.db.OrNothing("namespace", "worker"),
		namespace, r.Worker, r.Owner, r.Until, r.Host, r.PID, toMillis(r.Claimed), toMillis(r.Renewed))
}

func (s *sqlStore) Swap(ctx context.Context, namespace string, old, next Record) (bool, error) {
	swapped, _, err := s.SwapAndIdentify(ctx, namespace, old, next)
	return swapped, err
}

// SwapAndIdentify denies a swap that changes no value on MySQL, which counts no row then.
func (s *sqlStore) SwapAndIdentify(ctx context.Context, namespace string, old, next Record) (bool, Server, error) {
	server, err := transact(ctx, s.db.Write, func(tx sqldb.Tx) (Server, error) {
		rows, err := tx.Exec(ctx, "UPDATE "+s.workers+" SET owner = ?, until_tick = ?, host = ?, pid = ?, claimed_ms = ?, renewed_ms = ?"+
			" WHERE namespace = ? AND worker = ? AND owner = ? AND until_tick = ?",
			next.Owner, next.Until, next.Host, next.PID, toMillis(next.Claimed), toMillis(next.Renewed),
			namespace, old.Worker, old.Owner, old.Until)
		if err != nil || rows != 1 {
			return Server{}, err
		}
		var id sqldb.Identity
		var ms int64
		// The FROM makes a sharding proxy ask the server that has the table.
		err = tx.QueryRow(ctx, "SELECT "+s.identity+", "+s.db.Now()+" FROM "+s.workers+" WHERE namespace = ? AND worker = ?",
			namespace, old.Worker).Scan(append(id.Fields(), &ms)...)
		return Server{ID: id.Text, Now: time.UnixMilli(ms), Started: s.recreated, birth: id.Birth()}, err
	})
	return err == nil && !server.Now.IsZero(), server, err
}

func (s *sqlStore) exec(ctx context.Context, statement string, args ...any) error {
	_, err := transact(ctx, s.db.Write, func(tx sqldb.Tx) (int64, error) { return tx.Exec(ctx, statement, args...) })
	return err
}

func (s *sqlStore) read(ctx context.Context, where string, args ...any) ([]Record, error) {
	return transact(ctx, s.db.Read, func(tx sqldb.Tx) (records []Record, err error) {
		err = tx.Query(ctx, func(rows *sql.Rows) error {
			var r Record
			var claimed, renewed int64
			if err := rows.Scan(&r.Worker, &r.Owner, &r.Until, &r.Host, &r.PID, &claimed, &renewed); err != nil {
				return fmt.Errorf("a record in %s is damaged: %w", s.workers, err)
			}
			r.Claimed, r.Renewed = fromMillis(claimed), fromMillis(renewed)
			records = append(records, r)
			return nil
		}, "SELECT "+workerColumns+" FROM "+s.workers+" WHERE "+where, args...)
		return records, err
	})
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
