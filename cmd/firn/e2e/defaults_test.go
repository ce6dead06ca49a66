package e2e

import (
	"testing"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

// The flags that a command asks for in place of a default.
const twitter, besideLeaf = "--layout=twitter", "--workers=512-1023"

func TestNoCommandChoosesTheLayoutOfAnApplicationThatHasNotRun(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE orders (id BIGINT PRIMARY KEY)")
		for _, args := range [][]string{{"new"}, {"new", "--workers", "64-127"}, {"reserve", "-n", "1"}, {"function", "--sql"}, {"serve", "--listen", "127.0.0.1:0"}} {
			sh.fails("--layout", args...)
		}
		app, err := assigner.Open(t.Context(), db, assigner.WithLayout(snowflake.JavaScriptSafe()))
		must(t, err)
		defer app.Close()
		if id := parseIDs(t, sh.ok("new"))[0]; id >= 1<<53 {
			t.Errorf("%d is not of the application's layout", id)
		}
	})
}

func TestNoCommandTakesAWorkerThatTheApplicationHasGivenUp(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		start := func(opts ...assigner.Option) *assigner.Generator {
			app, err := assigner.Open(t.Context(), d.Open(t), opts...)
			must(t, err)
			t.Cleanup(func() { app.Close() })
			return app
		}
		first := start()
		sh.ok("new")
		later := start(assigner.WithWorkers(512, 1023))
		sh.fails("kept to workers 512-1023", "new")
		must(t, first.Close())
		must(t, later.Close())
		sh.fails("kept to workers 512-1023", "reserve", "-n", "1")

		start()
		sh.ok("new", "--workers", "1000") // While the application runs, only it counts.
		sh.ok("new")
	})
}

func TestServeTakesNoWorkerThatLeafMayUse(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.SQLite)
	testdb.Exec(t, d.Open(t), "CREATE TABLE leaf_alloc (biz_tag TEXT PRIMARY KEY, max_id BIGINT, step INT)", "INSERT INTO leaf_alloc VALUES ('orders', 1, 10)")
	sh := on(t, storeURL(d))
	sh.ok("new", twitter, "--namespace", "all")
	for _, flag := range []string{"--open-leaf", "--segment-format=leaf"} {
		for _, namespace := range []string{"default", "all"} {
			sh.fails("--workers", "serve", "--listen", "127.0.0.1:0", flag, "--namespace", namespace)
		}
	}
	sh.serve("--open-leaf", "--segment-format", "leaf", besideLeaf)
	sh.serve("--open-leaf") // The range is now saved.
	for _, w := range sh.workers().Workers {
		equal(t, w.Worker >= 512, true)
	}
}
