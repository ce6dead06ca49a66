package failover_test

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os/exec"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/integration/internal/testenv"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// A release is the released program, with the arguments that lead it to a store.
type release []string

// start runs the program as a member of f, and returns once it has issued IDs. stop
// returns its last line.
func (r release) start(f *fleet) (stop func() string) {
	f.t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command(r[0], r[1], r[2], f.namespace, fmt.Sprint(f.workers), f.lease.String())
	cmd.Stderr = &stderr
	stdin, err := cmd.StdinPipe()
	check(f.t, err)
	stdout, err := cmd.StdoutPipe()
	check(f.t, err)
	check(f.t, cmd.Start())

	var lines atomic.Int64
	last := make(chan string, 1)
	go func() {
		var line string
		for in := bufio.NewScanner(stdout); in.Scan(); lines.Add(1) {
			var id sqltype.ID
			if line = in.Text(); id.UnmarshalText([]byte(line)) == nil {
				f.add(id)
			}
		}
		last <- line
	}()
	stop = sync.OnceValue(func() string {
		stdin.Close()
		line := <-last
		if err := cmd.Wait(); err != nil {
			f.t.Errorf("the released program: %v\n%s", err, &stderr)
		}
		return line
	})
	f.t.Cleanup(func() { stop() })
	testdb.Await(f.t, "IDs from the released program", func() bool { return lines.Load() > 400 || len(last) > 0 })
	return stop
}

func TestReleasedAndNewProcessesShareAStore(t *testing.T) {
	t.Parallel()
	for _, version := range []testenv.Release{testenv.First, testenv.Second} {
		t.Run(string(version), func(t *testing.T) {
			t.Parallel()
			shareAStore(t, version.Build(t, "testdata/released"), version == testenv.First)
		})
	}
}

func shareAStore(t *testing.T, program string, first bool) {
	t.Run("redis", func(t *testing.T) {
		t.Parallel()
		addr := testdb.StartRedis(t).Addr
		deploy(t, release{program, "redis", addr}, redisAt(t, addr), first)
	})
	for _, kind := range testdb.Servers {
		t.Run(string(kind), func(t *testing.T) {
			t.Parallel()
			d := testdb.New(t, kind)
			released := release{program, d.Driver(), d.DSN}
			released.start(newFleet(t, "creates the tables", 1))()
			store := sqlStore(t, d)
			deploy(t, released, store, first)
			forgetAReleasedProcess(t, released, store, d)
		})
		t.Run(string(kind)+" renewals", func(t *testing.T) {
			t.Parallel()
			compareRenewals(t, program, testdb.New(t, kind))
		})
	}
}

// deploy goes from released processes to new ones and back, so that workers pass both ways.
func deploy(t *testing.T, released release, store assigner.Store, first bool) {
	f := newFleet(t, "deploy", 3)
	f.lease = 3 * time.Second
	steady := released.start(f)
	for range 3 {
		m := f.start(store)
		stop := released.start(f)
		m.stop()
		m = f.start(store)
		stop()
		m.stop()
	}
	if line := steady(); line != "workers 3" {
		t.Errorf("the released program lists %s", line)
	}
	f.audit()
	if !first {
		fences, err := store.List(t.Context(), " fence deploy "+fmt.Sprintf("%.8x", sha256.Sum256([]byte("deploy"))))
		if check(t, err); len(fences) != 1 || !strings.Contains(fences[0].Owner, "changes=0") {
			t.Errorf("the versions took each other for a new server: %+v", fences)
		}
		return
	}

	g, err := assigner.OpenStore(t.Context(), store, assigner.WithNamespace("worker last"), assigner.WithLayout(snowflake.Sonyflake()))
	check(t, err)
	defer g.Close()
	out, err := exec.CommandContext(t.Context(), released[0], released[1], released[2], "worker last", "1", "30s").CombinedOutput()
	if err == nil || !strings.Contains(string(out), "upgrade Firn") {
		t.Errorf("on a layout that it does not know, the released program said %.200s", out)
	}
}

// The released processes have the longer lease, which only a worker's record shows.
func forgetAReleasedProcess(t *testing.T, released release, store assigner.Store, d testdb.Database) {
	fleets := withControl(t, "restored", 2)
	for _, f := range fleets {
		released.start(f)
		f.lease = longLease / 10
		f.start(store).stop()
		f.lease = longLease
	}
	restore := testdb.Dump(t, d)
	for _, f := range fleets {
		released.start(f)
	}
	restore()
	for _, f := range fleets {
		f.lease = longLease / 10
		f.succeed(store)
	}
}
