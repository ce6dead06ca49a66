package sqltype

import (
	"database/sql"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// A feed runs the manual's outbox and, as the control, a reader that asks for id > cursor.
type feed struct {
	*testing.T
	db                  *sqlx.DB
	insert, next, clear string
	outbox, control     []sqltype.ID // what each has seen
}

func newFeed(t *testing.T, d testdb.Database) *feed {
	recipe := regexp.MustCompile("(?s)```sql\n(.*?)```").FindStringSubmatch(read(t, "../../docs/choosing.md"))[1]
	statements := strings.Split(regexp.MustCompile(`--.*`).ReplaceAllString(recipe, ""), ";")
	db := sqlx.NewDb(d.Open(t), d.Driver())
	testdb.Exec(t, db.DB, statements[0], "CREATE TABLE orders (id BIGINT PRIMARY KEY)")
	return &feed{T: t, db: db, insert: statements[1], next: statements[2], clear: statements[3], control: []sqltype.ID{0}}
}

// begin writes an order, and leaves its transaction open.
func (f *feed) begin(id sqltype.ID) (*sql.Tx, error) {
	tx, err := f.db.BeginTx(f.Context(), nil)
	for _, statement := range []string{"INSERT INTO orders VALUES (?)", f.insert} {
		if err == nil {
			_, err = tx.ExecContext(f.Context(), f.db.Rebind(statement), id)
		}
	}
	return tx, err
}

// poll reports whether the outbox had rows.
func (f *feed) poll() bool {
	var newer, batch []sqltype.ID
	check(f.T, f.db.Select(&newer, f.db.Rebind("SELECT id FROM orders WHERE id > ? ORDER BY id"), slices.Max(f.control)))
	f.control = append(f.control, newer...)

	check(f.T, f.db.Select(&batch, f.next))
	for _, id := range batch {
		f.outbox = append(f.outbox, id)
		_, err := f.db.ExecContext(f.Context(), f.db.Rebind(f.clear), id)
		check(f.T, err)
	}
	return len(batch) > 0
}

func TestTheOutboxSeesALateCommitThatACursorMisses(t *testing.T) {
	testdb.EachServer(t, func(t *testing.T, d testdb.Database) { // SQLite has one writer at a time.
		f := newFeed(t, d)
		var open [3]*sql.Tx
		for i := range open {
			var err error
			open[i], err = f.begin(sample + sqltype.ID(i))
			check(t, err)
		}
		check(t, open[2].Commit())
		f.poll()
		check(t, open[1].Rollback())
		check(t, open[0].Commit())
		f.poll()
		equal(t, f.outbox, []sqltype.ID{sample + 2, sample})
		equal(t, f.control[1:], []sqltype.ID{sample + 2})
	})
}

func TestTheOutboxHasExactlyTheCommittedRowsOfConcurrentWriters(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		f, ids := newFeed(t, d), firntest.NewCounter(sample)
		if d.Kind == testdb.SQLite {
			f.db.SetMaxOpenConns(1)
			testdb.Exec(t, f.db.DB, "PRAGMA synchronous = OFF")
		}
		write := func(n int) error {
			id, _ := ids.Next(t.Context())
			tx, err := f.begin(id)
			if err != nil {
				return err
			}
			time.Sleep(time.Duration(id%4) * time.Millisecond)
			if n%5 == 0 {
				return tx.Rollback()
			}
			return tx.Commit()
		}
		var writers sync.WaitGroup
		for range 8 {
			writers.Go(func() {
				for n := range 50 {
					if err := write(n); err != nil {
						t.Error(err)
					}
				}
			})
		}
		for start := time.Now(); len(f.outbox) < 8*40 && time.Since(start) < time.Minute; {
			f.poll()
		}
		writers.Wait()
		var committed []sqltype.ID
		check(t, f.db.Select(&committed, "SELECT id FROM orders ORDER BY id"))
		equal(t, slices.Sorted(slices.Values(f.outbox)), committed)
		equal(t, f.poll(), false)
		t.Logf("id > cursor saw %d of %d rows", len(f.control)-1, len(committed))
	})
}
