package faults

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/redisstore"
	"github.com/firnid/firn/sqltype"
)

// dsnVariable turns the test binary into a process that issues IDs.
const dsnVariable = "FIRN_SEGMENT_DSN"

func connect(driver, dsn string) (store segment.Store, closeClient func() error, err error) {
	if driver == "redis" {
		client := redis.NewClient(&redis.Options{Addr: dsn})
		store, err = redisstore.New(client)
		return store, client.Close, err
	}
	db, err := sql.Open(driver, dsn)
	if err != nil {
		return nil, nil, err
	}
	store, err = segment.NewSQLStore(db)
	return store, db.Close, err
}

// issueUntilKilled prints each ID as soon as it has it. It also ends when nobody reads.
func issueUntilKilled(driver, dsn string, uncached bool) {
	opts := []segment.Option{segment.WithStep(5)}
	if uncached {
		opts = append(opts, segment.WithoutCache())
	}
	ctx := context.Background()
	store, _, err := connect(driver, dsn)
	var g *segment.Generator
	if err == nil {
		g, err = segment.OpenStore(ctx, store, "orders", opts...)
	}
	for err == nil || errors.Is(err, segment.ErrUnavailable) {
		var id sqltype.ID
		if id, err = g.Next(ctx); err == nil {
			fmt.Println(id)
		} else {
			fmt.Println("waiting")
		}
		time.Sleep(time.Millisecond)
	}
	fmt.Println(err)
	os.Exit(1)
}

// A child is a running process and what it has printed.
type child struct {
	kill  func()
	taken atomic.Int64
}

// An output is every ID that any process has printed.
type output struct {
	mu  sync.Mutex
	ids []int64
}

func (l *output) start(t *testing.T, driver, dsn, mode string) *child {
	t.Helper()
	cmd := exec.Command(os.Args[0], driver, mode)
	cmd.Env = append(os.Environ(), dsnVariable+"="+dsn)
	out, err := cmd.StdoutPipe()
	check(t, err)
	check(t, cmd.Start())

	d, read := new(child), make(chan struct{})
	go func() {
		defer close(read)
		var last int64
		for lines := bufio.NewScanner(out); lines.Scan(); {
			if lines.Text() == "waiting" {
				continue
			}
			id, err := strconv.ParseInt(lines.Text(), 10, 64)
			if err != nil || id <= last {
				t.Errorf("after %d a process printed: %s", last, lines.Text())
			}
			last = id
			l.mu.Lock()
			l.ids = append(l.ids, id)
			l.mu.Unlock()
			d.taken.Add(1)
		}
	}()
	d.kill = sync.OnceFunc(func() {
		_ = cmd.Process.Kill() // If it has ended by itself, it has printed why.
		<-read
		_ = cmd.Wait()
	})
	t.Cleanup(d.kill)
	return d
}

// awaitProgress waits until each process has issued more IDs.
func awaitProgress(t *testing.T, children []*child) {
	t.Helper()
	for _, d := range children {
		target := d.taken.Load() + 20
		eventually(t, "a process issues more", func() bool { return d.taken.Load() >= target || t.Failed() })
	}
}

// serve starts a private server, and returns the way to reach it by any address.
func serve(t *testing.T, kind testdb.Kind) (_ *testdb.Process, driver string, via func(addr string) string) {
	t.Helper()
	if kind == "redis" {
		return testdb.StartRedis(t), "redis", func(addr string) string { return addr }
	}
	server := testdb.Start(t, kind, testdb.Config{})
	d := server.New(t)
	return server.Process, d.Driver(), func(addr string) string { return d.Via(addr).DSN }
}

func TestKilledProcessesAndServersRepeatNoID(t *testing.T) {
	t.Parallel()
	t.Run("sqlite", func(t *testing.T) {
		d := testdb.New(t, testdb.SQLite)
		crashUnderLoad(t, d.Driver(), d.DSN, nil)
	})
	for _, kind := range append([]testdb.Kind{"redis"}, testdb.Servers...) {
		t.Run(string(kind), func(t *testing.T) {
			server, driver, via := serve(t, kind)
			relay := testdb.NewRelay(t, server.Addr)
			interrupt := func(fault testdb.Fault) func() {
				return func() {
					relay.Set(fault)
					time.Sleep(300 * time.Millisecond)
					relay.Set(testdb.Healthy)
				}
			}
			crashUnderLoad(t, driver, via(relay.Addr), map[int]func(){
				1: func() { server.Restart(t) },
				3: interrupt(testdb.DropReplies),
				5: interrupt(testdb.Stall),
				7: func() { server.Restart(t) },
			})
		})
	}
}

// crashUnderLoad kills one of three processes in each round, after that round's fault.
func crashUnderLoad(t *testing.T, driver, dsn string, faults map[int]func()) {
	var l output
	modes := []string{"cached", "cached", "uncached"}
	var children []*child
	for _, mode := range modes {
		children = append(children, l.start(t, driver, dsn, mode))
	}
	for round := range 9 {
		awaitProgress(t, children)
		if fault := faults[round]; fault != nil {
			fault()
			awaitProgress(t, children)
		}
		i := round % len(children)
		children[i].kill()
		children[i] = l.start(t, driver, dsn, modes[i])
	}
	awaitProgress(t, children)
	for _, d := range children {
		d.kill()
	}
	slices.Sort(l.ids)
	if all, distinct := len(l.ids), len(slices.Compact(l.ids)); all != distinct {
		t.Errorf("%d of %d IDs are repeats", all-distinct, all)
	}
}

func TestKilledMasterIsSkipped(t *testing.T) {
	t.Parallel()
	var servers []*testdb.Process
	var masters []segment.Master
	for remainder, kind := range []testdb.Kind{testdb.Postgres, "redis"} {
		server, driver, via := serve(t, kind)
		store, closeClient, err := connect(driver, via(server.Addr))
		check(t, err)
		defer closeClient() //nolint:errcheck // The server may be dead.
		servers, masters = append(servers, server), append(masters, segment.Master{Store: store, Remainder: int64(remainder)})
	}
	_, err := segment.Create(t.Context(), masters[0].Store, "orders", segment.WithRemainder(0, 2))
	check(t, err)

	issued := map[sqltype.ID]bool{}
	// await takes IDs, from an old generator and a new one, until IDs have the remainder.
	var generators []*segment.Generator
	await := func(remainder sqltype.ID) {
		eventually(t, "it opens", func() bool {
			g, err := segment.OpenMasters(t.Context(), masters, 2, "orders", segment.WithoutCache())
			if err == nil {
				generators = append(generators, g)
				t.Cleanup(func() { g.Close() })
			}
			return err == nil
		})
		for _, g := range generators {
			eventually(t, fmt.Sprint("an ID has remainder ", remainder), func() bool {
				id, err := g.Next(t.Context())
				if err == nil && issued[id] {
					t.Fatalf("%d is a repeat", id)
				}
				issued[id] = true
				return err == nil && id%2 == remainder
			})
		}
	}
	await(0)
	servers[0].Kill()
	await(1)
	servers[0].Restart(t)
	servers[1].Kill()
	await(0)
}
