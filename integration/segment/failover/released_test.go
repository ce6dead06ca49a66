package failover_test

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/integration/internal/testenv"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

func TestReleasedAndNewProcessesShareACounter(t *testing.T) {
	t.Parallel()
	for _, version := range []testenv.Release{testenv.First, testenv.Second} {
		t.Run(string(version), func(t *testing.T) {
			program := version.Build(t, "testdata/released")
			testdb.Each(t, func(t *testing.T, d testdb.Database) {
				if d.Kind == testdb.SQLite {
					d = d.With("_busy_timeout", "10000")
				}
				shareWithReleased(t, onSQL(d)(t), version, program, d.Driver(), d.DSN)
			})
			t.Run("redis", func(t *testing.T) {
				addr := testdb.StartRedis(t).Addr
				shareWithReleased(t, redisAt(redis.Options{Addr: addr})(t), version, program, "redis", addr)
			})
		})
	}
}

func shareWithReleased(t *testing.T, store segment.Store, version testenv.Release, program, driver, dsn string) {
	run := func(args ...string) (string, error) {
		out, err := exec.CommandContext(t.Context(), program, append([]string{driver, dsn}, args...)...).CombinedOutput()
		return string(out), err
	}
	orders := &tally{name: "orders"}
	takeReleased := func() {
		out, err := run(orders.name)
		if err != nil {
			t.Fatal(err, out)
		}
		for line := range strings.FieldsSeq(out) {
			id, err := sqltype.Parse(line)
			check(t, err)
			orders.add(id)
		}
	}

	takeReleased() // It makes the table and the counter.
	load := []*process{orders.start(t, store), orders.start(t, store, segment.WithoutCache())}
	takeReleased()
	awaitProgress(t, load...)
	takeReleased()
	for _, p := range load {
		p.stop()
	}
	orders.want(t, false)

	_, err := segment.Create(t.Context(), store, "invoices", segment.WithDaily(time.UTC, 6))
	check(t, err)
	if out, err := run(); err != nil || !strings.Contains(out, "orders\n") || !strings.Contains(out, "invoices\n") {
		t.Errorf("the released listing is %q, %v", out, err)
	}
	if out, err := run("invoices"); version == testenv.First && (err == nil || !strings.Contains(out, "counter mismatch")) {
		t.Errorf("the release took a daily counter for a plain one: %.100q, %v", out, err)
	}
}
