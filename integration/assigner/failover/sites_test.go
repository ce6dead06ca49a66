package failover_test

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/redisstore"
	"github.com/firnid/firn/integration/internal/testdb"
)

// A replicated store is a primary and its replica.
type replicated interface {
	CatchUp(testing.TB)
	Lag()
	Failover(testing.TB)
	Promote(testing.TB)
}

// A site is a replicated store with two ways to it.
type site struct {
	replicated
	current func() assigner.Store // connects to whichever server is the primary
	first   assigner.Store        // stays on the first primary
}

func sqlStore(t *testing.T, d testdb.Database) assigner.Store {
	t.Helper()
	store, err := assigner.NewSQLStore(t.Context(), d.Open(t))
	check(t, err)
	return store
}

func redisStore(t *testing.T, client *redis.Client) assigner.Store {
	t.Helper()
	store, err := redisstore.New(client)
	check(t, err)
	return store
}

func redisAt(t *testing.T, addr string) assigner.Store {
	client := redis.NewClient(&redis.Options{Addr: addr})
	t.Cleanup(func() { client.Close() })
	return redisStore(t, client)
}

func sqlSite(kind testdb.Kind) func(*testing.T) site {
	return func(t *testing.T) site {
		pair := testdb.StartPair(t, kind, testdb.Async)
		d := pair.New(t)
		return site{pair, func() assigner.Store { return sqlStore(t, d) }, sqlStore(t, pair.OnPrimary(d))}
	}
}

func pgBouncerSite(t *testing.T) site {
	pair := testdb.StartPair(t, testdb.Postgres, testdb.Async)
	d := pair.New(t)
	pooled := testdb.StartPgBouncer(t, d).With("default_query_exec_mode", "exec")
	probe := pooled.Open(t)
	current := func() assigner.Store {
		// After a failed login, PgBouncer refuses all clients for 15 seconds.
		testdb.Await(t, "PgBouncer to reach a server", func() bool {
			_, err := probe.ExecContext(t.Context(), "SELECT 1")
			return err == nil
		})
		return sqlStore(t, pooled)
	}
	return site{pair, current, sqlStore(t, pair.OnPrimary(d))}
}

func sentinelSite(t *testing.T) site {
	s := testdb.StartSentinel(t, "--appendonly", "no")
	return site{s, func() assigner.Store { return redisStore(t, s.Client(t)) }, redisAt(t, s.Master.Addr)}
}

var sites = map[string]func(*testing.T) site{
	"postgres": sqlSite(testdb.Postgres), "mariadb": sqlSite(testdb.MariaDB), "sentinel": sentinelSite,
}

func eachSite(t *testing.T, f func(*testing.T, site)) {
	t.Parallel()
	for name, start := range sites {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f(t, start(t))
		})
	}
}
