package sqlite

import (
	"bufio"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testenv"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

const childDriver = "FIRN_TEST_SQLITE_CHILD"

var twitter = snowflake.Twitter()

// leaseOptions give such long ticks that two owners of a worker cannot miss each other.
// testdata/released has the same, and uses the range of workers that is saved.
func leaseOptions(opts ...assigner.Option) []assigner.Option {
	layout := twitter
	layout.Tick, layout.SequenceBits = 100*time.Millisecond, 6
	return append(opts, assigner.WithLayout(layout), assigner.WithLease(lease))
}

// child prints IDs of both kinds until its input ends.
func child(driver, file string) {
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(0)
	}()
	ctx, db := context.Background(), must(sql.Open(driver, file))
	leased, counter := must(assigner.Open(ctx, db, leaseOptions()...)), must(segment.Open(ctx, db, "orders", segment.WithStep(10)))
	for range time.Tick(5 * time.Millisecond) {
		for _, source := range []sqltype.Source{leased, counter} {
			if id, err := source.Next(ctx); err == nil {
				fmt.Println(id)
			}
		}
	}
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

// A fleet is processes on one file, none of which may print an ID that another has.
type fleet struct {
	*testing.T
	driver, file string
	seen         sync.Map
}

func newFleet(t *testing.T, driver, journal string, workers int) (*fleet, *sql.DB) {
	db, file := Open(t, driver, journal)
	first, err := assigner.Open(t.Context(), db, leaseOptions(assigner.WithWorkers(0, workers-1))...)
	check(t, err)
	check(t, first.Close())
	return &fleet{T: t, driver: driver, file: file}, db
}

// A process prints IDs until it is killed.
type process struct {
	work func(lines int) // waits for that many more
	kill func()
}

func (f *fleet) start(program string) process {
	cmd := exec.Command(program, f.file)
	cmd.Env, cmd.Stderr = append(os.Environ(), childDriver+"="+f.driver), os.Stderr
	_, _ = cmd.StdinPipe() // It ends with the tests.
	out, _ := cmd.StdoutPipe()
	check(f.T, cmd.Start())
	printed := make(chan struct{})
	go func() {
		defer close(printed)
		for in := bufio.NewScanner(out); in.Scan(); {
			if _, repeated := f.seen.LoadOrStore(in.Text(), true); repeated {
				f.Errorf("ID %s repeats", in.Text())
			}
			select {
			case printed <- struct{}{}:
			default:
			}
		}
	}()
	p := process{
		work: func(lines int) {
			for range lines {
				if _, alive := <-printed; !alive {
					f.Fatalf("%s has ended", program)
				}
			}
		},
		kill: sync.OnceFunc(func() {
			_ = cmd.Process.Kill()
			for range printed { //nolint:revive // It waits for the last line.
			}
			_ = cmd.Wait()
		}),
	}
	f.Cleanup(p.kill)
	p.work(20)
	return p
}

// processes has three workers, so each new process must take over from a killed one.
func processes(t *testing.T, driver, journal string) {
	_, source, _, _ := runtime.Caller(0)
	released := testenv.Second.Build(t, filepath.Join(filepath.Dir(source), "testdata/released"))
	f, _ := newFleet(t, driver, journal, 3)
	steady := f.start(os.Args[0])
	old, young := f.start(released), f.start(os.Args[0])
	for range 2 {
		check(t, os.Remove(f.file+"-firn"))
		f.awaitShortRecords(2)
		young.kill()
		young = f.start(os.Args[0])
	}
	old.kill()
	f.start(os.Args[0])
	steady.work(20)
}

// awaitShortRecords waits until the running processes have made the lease file again.
func (f *fleet) awaitShortRecords(want int) {
	for start := time.Now(); time.Since(start) < time.Minute; time.Sleep(100 * time.Millisecond) {
		var n int
		if _, err := os.Stat(f.file + "-firn"); err == nil {
			db := must(sql.Open(f.driver, f.file+"-firn"))
			_ = db.QueryRow("SELECT COUNT(*) FROM firn_workers WHERE owner <> ''").Scan(&n) // It may be locked, or have no table yet.
			db.Close()
		}
		if n == want {
			return
		}
	}
	f.Fatal("the lease file was not made again")
}

func takeOver(t *testing.T, driver string) {
	f, db := newFleet(t, driver, "WAL", 1)
	f.start(os.Args[0]).kill()
	f.start(os.Args[0]).kill()
	check(t, os.Remove(f.file+"-firn"))
	if _, err := assigner.Open(t.Context(), db, leaseOptions()...); !errors.Is(err, assigner.ErrNoFreeWorker) {
		t.Errorf("with the lease file lost, Open returned %v", err)
	}
	roster, err := assigner.Workers(t.Context(), db)
	check(t, err)
	if left := roster.Workers[0].Until.Sub(roster.Now); left < 50*time.Minute || left > 61*time.Minute {
		t.Errorf("the worker is free in %v", left)
	}
	if _, err := os.Stat(f.file + "-firn"); err == nil {
		t.Error("a read made the lease file")
	}
}
