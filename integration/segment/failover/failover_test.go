package failover_test

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/storetest"
)

// A pair is a primary and its asynchronous replica.
type pair struct {
	replication
	primary *testdb.Process
	current connector // follows the promotion
	old     connector // stays with the first primary
}

type replication interface {
	CatchUp(testing.TB)
	Lag()
	Promote(testing.TB)
}

func startPair(t *testing.T, kind testdb.Kind) pair {
	if kind == "redis" {
		s := testdb.StartSentinel(t)
		return pair{s, s.Master, onRedis(s.Client), redisAt(redis.Options{Addr: s.Master.Addr})}
	}
	p := testdb.StartPair(t, kind, testdb.Async)
	d := p.New(t)
	return pair{p, p.Primary.Process, onSQL(d), onSQL(p.OnPrimary(d))}
}

func TestPromotionUnderLoadRepeatsNoID(t *testing.T) {
	for _, kind := range []testdb.Kind{testdb.Postgres, testdb.MariaDB, "redis"} {
		for name, splitBrain := range map[string]bool{"failover": false, "split brain": true} {
			t.Run(string(kind)+"/"+name, func(t *testing.T) {
				t.Parallel()
				p := startPair(t, kind)
				storetest.RunFailover(t, p.current, func() { promoteUnderLoad(t, p, splitBrain) })
			})
		}
	}
}

// rezoned admits a process in a zone where midnight has passed.
type rezoned struct {
	segment.Jumper
	zone string
}

func (s rezoned) Get(ctx context.Context, name string) (segment.Counter, error) {
	c, err := s.Jumper.Get(ctx, name)
	c.Zone = s.zone
	return c, err
}

func (s rezoned) AdvanceOrJump(ctx context.Context, r segment.Request) (segment.Grant, error) {
	g, err := s.Jumper.AdvanceOrJump(ctx, r)
	g.Zone = s.zone
	return g, err
}

func promoteUnderLoad(t *testing.T, p pair, splitBrain bool) {
	// Only the first has processes that live through the promotion. The last shows that
	// writes were lost.
	noon := time.FixedZone("noon", (12-time.Now().UTC().Hour())*3600)
	busy, restarted := &tally{name: "busy"}, &tally{name: "restarted"}
	daily := &tally{name: "daily", opts: []segment.Option{segment.WithDaily(noon, 6)}}
	control := &tally{name: "control", opts: []segment.Option{segment.WithJump(0)}}
	runEach := func(store segment.Store) {
		for _, c := range []*tally{restarted, daily, control, busy} {
			c.runOnce(t, store)
		}
	}
	runTomorrow := func(store segment.Store) {
		_, offset := time.Now().In(noon).Zone()
		zone, today := time.FixedZone("", offset+13*3600), daily.opts
		daily.opts = []segment.Option{segment.WithDaily(zone, 6)}
		daily.runOnce(t, rezoned{store.(segment.Jumper), time.Now().In(zone).Format("-07:00")})
		daily.opts = today
	}
	load := []*process{busy.start(t, p.current(t)), busy.start(t, p.current(t), segment.WithoutCache())}
	stranded := busy.start(t, p.old(t), segment.WithoutCache())

	runEach(p.current(t))
	p.CatchUp(t)
	p.Lag()
	runEach(p.current(t))
	runTomorrow(p.current(t)) // The new server will jump before that day.
	awaitProgress(t, append(load, stranded)...)

	if !splitBrain {
		p.primary.Kill()
	}
	p.Promote(t)
	// A Sentinel soon demotes the old master, so it cannot be waited for.
	if _, demotes := p.replication.(*testdb.Sentinel); splitBrain && !demotes {
		restarted.runOnce(t, p.old(t))
		awaitProgress(t, stranded)
	}
	runEach(p.current(t))
	runTomorrow(p.current(t))
	awaitProgress(t, load...)
	stranded.stop()
	p.primary.Kill()
	awaitProgress(t, load...)
	for _, p := range load {
		p.stop()
	}

	for _, c := range []*tally{busy, restarted, daily} {
		c.want(t, true)
	}
	if _, repeats, _ := control.count(); repeats == 0 {
		t.Error("a counter with no jump repeated no ID, so no write was lost")
	}
}

func TestRestartMakesNoJumpAndSwitchOverHeals(t *testing.T) {
	t.Parallel()
	p := testdb.StartPair(t, testdb.MariaDB, testdb.Async)
	store, orders := onSQL(p.New(t))(t), &tally{name: "orders"}
	load := []*process{orders.start(t, store), orders.start(t, store, segment.WithoutCache()), orders.start(t, store, segment.WithoutCache())}
	p.Primary.Restart(t)
	p.Replica.Exec(t, "STOP REPLICA", "START REPLICA") // It would wait a minute to connect again.
	awaitProgress(t, load...)
	orders.want(t, false)

	p.SwitchOver(t) // The pool keeps its connections to the old primary.
	awaitProgress(t, load...)
	orders.runOnce(t, store)
	orders.want(t, true)
}

func TestRestoredDumpRepeatsNoID(t *testing.T) {
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := testdb.New(t, kind)
			stopped, idle := &tally{name: "stopped"}, &tally{name: "idle"}
			stopped.runOnce(t, onSQL(d)(t))
			restore := testdb.Dump(t, d)
			stopped.runOnce(t, onSQL(d)(t))
			g, err := idle.open(t.Context(), onSQL(d)(t)) // The dump does not have this counter at all.
			check(t, err)
			id, err := g.Next(t.Context())
			check(t, err)
			idle.add(id)

			restore()
			check(t, g.Close())
			for _, c := range []*tally{stopped, idle} {
				c.runOnce(t, onSQL(d)(t))
				c.want(t, true)
			}
		})
	}
}

// The account cannot see appendfsync, and a power cut takes what was not yet synced.
func TestRedisThatLosesTheEndOfItsLogRepeatsNoID(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	server := testdb.StartRedis(t, "--dir", dir, "--appendfsync", "everysec",
		"--user", "firn", "on", ">pw", "~firn:*", "+eval", "+evalsha", "+info", "+time", "+@hash")
	connect, orders := redisAt(redis.Options{Addr: server.Addr, Username: "firn", Password: "pw"}), &tally{name: "orders"}
	orders.runOnce(t, connect(t))
	logs, _ := filepath.Glob(dir + "/appendonlydir/*.incr.aof")
	if len(logs) != 1 {
		t.Fatalf("the logs are %q", logs)
	}
	var synced int64
	testdb.Await(t, "the log to have the server's identity", func() bool { // Redis puts off writes while it syncs.
		log, err := os.ReadFile(logs[0])
		check(t, err)
		synced = int64(len(log))
		_, rest, _ := bytes.Cut(log, []byte("server:orders"))
		return bytes.Contains(rest, []byte("EXEC\r\n"))
	})
	orders.runOnce(t, connect(t))

	server.Kill()
	check(t, os.Truncate(logs[0], synced))
	server.Restart(t)
	orders.runOnce(t, connect(t))
	orders.want(t, true)
}
