package entid_test

import (
	"math"
	"testing"

	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/internal/testdb"
)

// Both allocations are Ent's doing: it builds each row's chain of hooks anew,
// and sets the default key before a hook can run.
func TestHookAddsAtMostTwoAllocationsARow(t *testing.T) {
	db := testdb.New(t, testdb.SQLite).Open(t)
	plain := ent.NewClient(ent.Driver(entsql.OpenDB(enttest.Dialect(testdb.SQLite), db)))
	enttest.Migrate(t, plain)
	hooked := enttest.Client(testdb.SQLite, db)
	hooked.Use(entid.Hook(firntest.NewCounter(2 * first)))

	rows := make([]struct{}, 500)
	perRow := func(client *ent.Client, set func(*ent.ChildCreate, int)) float64 {
		return testing.AllocsPerRun(3, func() { client.Child.MapCreateBulk(rows, set).ExecX(t.Context()) }) / float64(len(rows))
	}
	id := first
	preset := perRow(plain, func(c *ent.ChildCreate, _ int) { id++; c.SetName("x").SetID(id) })
	byHook := perRow(hooked, func(c *ent.ChildCreate, _ int) { c.SetName("x") })
	t.Logf("allocations a row: %.2f with the hook, %.2f with SetID", byHook, preset)
	if math.Round(byHook-preset) > 2 { // Rounding drops the pool's few allocations a batch.
		t.Error("the hook adds more than two")
	}
}
