package segment

import (
	"database/sql"
	"errors"
	"strconv"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"
	_ "modernc.org/sqlite"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

type Order struct {
	ID    sqltype.ID
	Lines []Line
}

type Line struct {
	ID      sqltype.ID
	OrderID sqltype.ID
}

func openGORM(t *testing.T, kind testdb.Kind, pool *sql.DB, opts ...segment.Option) *gorm.DB {
	t.Helper()
	db, err := gorm.Open(gormdb.Dialector(kind, pool), &gorm.Config{Logger: logger.Discard})
	check(t, err)
	check(t, db.AutoMigrate(&Order{}, &Line{}))
	check(t, db.Use(gormid.New(open(t, pool, "orders", opts...))))
	return db
}

// wantDense checks that the orders and their lines have the keys 1 to n between them.
func wantDense(t *testing.T, db *gorm.DB, n int) {
	t.Helper()
	var got struct{ Distinct, Last int }
	check(t, db.Raw(`SELECT COUNT(DISTINCT id), MAX(id) FROM
		(SELECT id FROM orders UNION ALL SELECT l.id FROM ? l JOIN orders o ON o.id = l.order_id) AS ids`, clause.Table{Name: "lines"}).
		Row().Scan(&got.Distinct, &got.Last))
	if got.Distinct != n || got.Last != n {
		t.Errorf("got %+v, want %d of both", got, n)
	}
}

func TestBothORMsInsertOnAPoolOfOneConnection(t *testing.T) {
	t.Parallel()
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		pool := d.Open(t)
		pool.SetMaxOpenConns(1)

		db := openGORM(t, d.Kind, pool)
		for range 60 {
			check(t, db.Create(&Order{Lines: make([]Line, 99)}).Error)
		}
		wantDense(t, db, 6000)

		client := enttest.Client(d.Kind, pool)
		enttest.Migrate(t, client)
		client.Use(entid.Hook(open(t, pool, "parents")))
		for i := range 60 {
			tx, err := client.Tx(t.Context())
			check(t, err)
			parent := tx.Parent.Create().SetName(strconv.Itoa(i)).SaveX(t.Context())
			children := tx.Child.MapCreateBulk(make([]int, 99), func(c *ent.ChildCreate, _ int) { c.SetName("child").SetParent(parent) }).SaveX(t.Context())
			check(t, tx.Commit())
			if first := sqltype.ID(100*i + 1); parent.ID != first || children[98].ID != first+99 {
				t.Fatalf("parent %d has keys %d to %d", i, parent.ID, children[98].ID)
			}
		}
		if n := client.Parent.Query().QueryChildren().CountX(t.Context()); n != 60*99 {
			t.Errorf("%d children have a parent", n)
		}
	})
}

func TestRollbackDoesNotUndoARange(t *testing.T) {
	t.Parallel()
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			pool := testdb.New(t, kind).Open(t)
			tx := openGORM(t, kind, pool, segment.WithStep(10)).Begin()
			order := Order{Lines: make([]Line, 1000)}
			check(t, tx.Create(&order).Error)
			check(t, tx.Rollback().Error)
			if id, err := open(t, pool, "orders").Next(t.Context()); id <= order.Lines[999].ID {
				t.Errorf("got %d, %v after %d", id, err, order.Lines[999].ID)
			}
		})
	}
}

// The fetch has to get the write lock in the moment between two transactions.
func TestBackToBackTransactionsOnSQLiteNeverRunDry(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ driver, params string }{
		"mattn":                  {"sqlite3", ""},
		"mattn, WAL, immediate":  {"sqlite3", "&_journal_mode=WAL&_txlock=immediate"},
		"modernc":                {"sqlite", "&_pragma=busy_timeout(5000)"},
		"modernc, WAL immediate": {"sqlite", "&_pragma=busy_timeout(5000)&_pragma=journal_mode(WAL)&_txlock=immediate"},
		"modernc in memory":      {"sqlite", "&mode=memory"},
	} {
		t.Run(name, func(t *testing.T) {
			pool, err := sql.Open(c.driver, testdb.New(t, testdb.SQLite).DSN+c.params)
			check(t, err)
			t.Cleanup(func() { pool.Close() })
			db := openGORM(t, testdb.SQLite, pool)
			for range 1000 {
				check(t, db.Create(&Order{Lines: make([]Line, 9)}).Error)
			}
			wantDense(t, db, 10_000)
		})
	}
}

func TestVeryLargeTransactionOnSQLiteFailsWithAdvice(t *testing.T) {
	t.Parallel()
	pool := testdb.New(t, testdb.SQLite).Open(t)
	db := openGORM(t, testdb.SQLite, pool)
	orders := make([]Order, 30_000)
	err := db.CreateInBatches(orders, 400).Error
	if !errors.Is(err, segment.ErrUnavailable) || !strings.Contains(err.Error(), "Fill before it begins") {
		t.Fatalf("got %v", err)
	}

	// The advice works.
	keys := make([]sqltype.ID, len(orders))
	ids := open(t, pool, "orders")
	check(t, ids.Fill(t.Context(), keys))
	for i, key := range keys {
		orders[i].ID = key
	}
	check(t, db.CreateInBatches(orders, 400).Error)
}
