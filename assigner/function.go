package assigner

import (
	"context"
	"database/sql"
	_ "embed" // for function.sql
	"errors"
	"fmt"
	"strings"
	"text/template"
	"time"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/sqldb"
)

//go:embed function.sql
var functionTemplate string

// InstallFunction creates firn_next_id() in a PostgreSQL database, for a column's DEFAULT
// and for SQL that bypasses the ORM. The function holds one worker for good, so its IDs
// never meet a generator's. Pass the options that the application passes to [Open].
//
// It needs the right to create objects in the current schema. If the function is
// already there, it changes nothing, unless an earlier version of Firn installed it.
func InstallFunction(ctx context.Context, db *sql.DB, opts ...Option) (err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return err
	}
	_, err = await.Call(ctx, func() (struct{}, error) { return struct{}{}, install(ctx, db, cfg) })
	return err
}

func install(ctx context.Context, pool *sql.DB, cfg config) error {
	statement, err := functionSQL(cfg)
	if err != nil {
		return err
	}
	db, err := sqldb.Open(ctx, pool, cfg.sql.Dialect)
	if err != nil {
		return err
	}
	if db.Dialect != sqldb.Postgres {
		return errors.New("firn_next_id() needs PostgreSQL; on other databases, use Reserve")
	}
	store, err := newSQLStore(ctx, db, cfg.sql)
	if err == nil {
		err = prepareNamespace(ctx, store, cfg)
	}
	if err != nil {
		return err
	}
	return db.Write(ctx, func(tx sqldb.Tx) error {
		_, err := tx.Exec(ctx, statement)
		return err
	})
}

// prepareNamespace checks the layout, which the statement would too, but not with ErrLayoutMismatch.
// It also runs a new namespace's first generator, which may set a fence. If the application's
// did that later, its IDs would be a lease ahead of the function's.
func prepareNamespace(ctx context.Context, store Store, cfg config) error {
	namespace := namespaceStore{store, cfg.namespace}
	if _, err := namespace.pin(ctx, &cfg); err != nil {
		return err
	}
	if records, err := namespace.list(ctx); err != nil || len(records) > 0 {
		return err
	}
	first, err := startOnHost(ctx, store, cfg)
	if err != nil {
		return err
	}
	return first.Close()
}

// FunctionSQL returns the statement that [InstallFunction] runs, for a migration tool. It
// goes after the statements of [Schema]. It chooses its worker when it runs, so one
// migration serves every database.
func FunctionSQL(opts ...Option) (statement string, err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return "", err
	}
	return functionSQL(cfg)
}

func functionSQL(cfg config) (string, error) {
	t := template.Must(template.New("").Funcs(template.FuncMap{"quote": sqldb.PostgresLiteral}).Parse(functionTemplate))
	l, nodeBits := cfg.layout, cfg.layout.DatacenterBits+cfg.layout.WorkerBits
	workers, layouts := tables(cfg.sql.Table, sqldb.Postgres)
	var text strings.Builder
	err := t.Execute(&text, struct {
		Workers, Layouts, Namespace, FenceNamespace, Layout string
		EpochSeconds, TickSeconds, WindowSeconds            string

		Datacenter, FirstWorker, LastWorker, SequenceBits, NodeBits int
		WorkersChosen, WorkerLast                                   bool
		FinalTick, Window, Lead, Lease, Margin, PerTick             int64
	}{
		Workers: sqldb.Postgres.QuoteTable(workers.name), Layouts: sqldb.Postgres.QuoteTable(layouts.name),
		Namespace: cfg.namespace, FenceNamespace: namespaceStore{namespace: cfg.namespace}.fenceStore().namespace,
		Layout:       cfg.layoutRecord(),
		EpochSeconds: fmt.Sprintf("%.3f", float64(l.Epoch.UnixMilli())/1000), TickSeconds: fmt.Sprint(l.Tick.Seconds()),
		WindowSeconds: fmt.Sprint(max(l.Tick, functionWindow).Seconds()),

		Datacenter: cfg.datacenter << l.WorkerBits, FirstWorker: cfg.firstWorker, LastWorker: cfg.lastWorker,
		SequenceBits: l.SequenceBits, NodeBits: nodeBits, WorkersChosen: cfg.workersChosen, WorkerLast: l.WorkerLast,
		FinalTick: 1<<l.TimeBits - 1, Window: max(int64(functionWindow/l.Tick), 1), Lead: cfg.leadTicks,
		Lease: cfg.leaseTicks, Margin: int64(clockMargin/l.Tick) + 1, PerTick: 1 << l.SequenceBits,
	})
	return strings.TrimSpace(text.String()), err
}

// functionWindow is how much time the function opens at once, and so how old a timestamp may be.
const functionWindow = 10 * time.Millisecond
