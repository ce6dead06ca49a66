package assigner_test

import (
	"errors"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

func TestAnImportGetsOnlyAPastThatNoGeneratorUsed(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db, two, now := d.Open(t), assigner.WithWorkers(0, 1), time.Now()
		live, from := open(t, db, two), now.AddDate(-5, 0, 0)
		next(t, live)
		past, err := assigner.ReservePast(t.Context(), db, from, now.Add(-time.Minute))
		if err != nil {
			t.Fatal(err)
		}
		id, err := past.At(from)
		if parts := snowflake.Twitter().Decode(id); err != nil || parts.Worker == live.Status().Worker || from.Sub(parts.Time).Abs() >= time.Millisecond {
			t.Errorf("got %+v, %v beside worker %d", parts, err, live.Status().Worker)
		}
		if _, err := assigner.ReservePast(t.Context(), db, from, from); !errors.Is(err, assigner.ErrNoFreeWorker) {
			t.Errorf("a second import: %v", err)
		}
		next(t, open(t, db)) // The import's worker is free for a generator at once.
	})
}
