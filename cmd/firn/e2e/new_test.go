package e2e

import (
	"bufio"
	"bytes"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// issuesSnowflakes checks "new" and "workers" on a store that is empty.
func issuesSnowflakes(t *testing.T, sh shell) {
	t.Helper()
	contains(t, sh.ok("workers"), "No worker has been leased")
	ids := parseIDs(t, sh.ok("new", twitter, "-n", "20000", "--workers", "7"))
	sh.released()
	ids = append(ids, parseIDs(t, sh.ok("new", "--workers", "7-7"))...)
	distinct(t, ids, 20001)
	if p := snowflake.Twitter().Decode(ids[0]); !slices.IsSorted(ids) || p.Worker != 7 || time.Since(p.Time).Abs() > 5*time.Minute {
		t.Errorf("the IDs are out of order, or start at %+v", p)
	}
}

// issuesCounters checks "new" and "segments" on a store that has no counter.
func issuesCounters(t *testing.T, sh shell) {
	t.Helper()
	sh.fails("firn segments create", "new", "--segment", "orders")
	equal(t, sh.ok("segments", "--json"), "[]\n")
	sh.ok("segments", "create", "orders", "--start", "0100")
	equal(t, sh.ok("new", "--segment", "orders", "-n", "3")+sh.ok("new", "--segment", " orders\r", "--json"), "100\n101\n102\n\"103\"\n")

	sh.ok("segments", "create", "odd", "--stride", "2", "--remainder", "1")
	equal(t, sh.ok("new", "--segment", "odd", "-n", "3"), "1\n3\n5\n")
	sh.fails("pinned", "segments", "create", "odd")
	sh.ok("segments", "create", "orders") // lowers nothing
	list := fromJSON[[]struct{ Name, Last, Left string }](t, sh.ok("segments", "--json"))
	if len(list) != 2 || list[1].Name != "orders" || list[1].Last != "103" || list[1].Left != "9223372036854775704" {
		t.Errorf("the counters are %+v", list)
	}
	contains(t, sh.ok("segments"), "NAME ", "orders  103")
}

func TestNewIssuesIDsFromEachDatabase(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, _ testdb.Database, sh shell) {
		issuesSnowflakes(t, sh)
		issuesCounters(t, sh)
	})
}

func TestNewChecksItsFlags(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	equal(t, sh.ok("new", "-n", "0"), "")
	_, err := sqltype.ParseBase58(sh.ok("new", "--base58"))
	must(t, err)
	sh.fails("negative", "new", "-n", "-1")
	sh.fails("within 0-1023", "new", "--workers", "1000-1024")
	sh.fails("outside the layout", "new", "--datacenter", "1")
	sh.fails("empty", "new", "--segment", "")
	sh.fails("name the counter", "new", "--segment-format", "leaf")
	sh.fails("needs --epoch", "new", "--layout", "uidgenerator")
	sh.fails("more than 64 bits", "new", "--layout", "43/10/12")
	sh.fails("not a time", "new", "--epoch", "1288834974")
	shell{T: t}.fails("FIRN_STORE", "new")
}

func TestCommandsUseThePinnedLayout(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.SQLite)
	layout := snowflake.JavaScriptSafe()
	layout.DatacenterBits, layout.WorkerBits = 2, 5
	app, err := assigner.Open(t.Context(), d.Open(t), assigner.WithLayout(layout), assigner.WithDatacenter(1),
		assigner.WithWorkers(9, 9), assigner.WithNamespace("shop"), assigner.WithTable("leases"), assigner.WithLease(time.Hour))
	must(t, err)
	defer app.Close()

	sh, where := on(t, storeURL(d)), []string{"--namespace", "shop", "--worker-table", "leases"}
	id := sh.ok(append(where, "new", "--datacenter", "3", "--workers", "4")...)
	if p := layout.Decode(parseIDs(t, id)[0]); p.Datacenter != 3 || p.Worker != 4 || time.Since(p.Time).Abs() > 5*time.Minute {
		t.Errorf("%s is %+v", id, p)
	}
	contains(t, sh.reading(id).ok(append(where, "decode", "--json")...), `"datacenter":3,"worker":4,`)
	sh.fails("layout mismatch", append(where, "new", "--layout", "twitter")...)
	id = sh.ok(append(where, "new", "--layout", "38/2/5/8", "--tick", "10ms", "--epoch", "2025-01-01")...)
	if p := layout.Decode(parseIDs(t, id)[0]); p.Worker != 9 {
		t.Errorf("%s is %+v, outside the pinned range", id, p)
	}

	r := sh.workers(append(where, "--all=false")...)
	if r.Held != 1 || r.Free != 3 || len(r.Workers) != 1 {
		t.Fatalf("the workers are %+v", r)
	}
	if w := r.Workers[0]; w.Datacenter != 1 || w.Worker != 9 || w.PID != os.Getpid() || time.Since(w.Since).Abs() > 5*time.Minute {
		t.Errorf("the worker is %+v", w)
	}
	contains(t, sh.ok(append(where, "workers")...), "1 held, 3 free", "38/2/5/8 bits", "until 2112-", " held ")
}

func TestNewReleasesItsLeaseWhenStopped(t *testing.T) {
	t.Parallel()
	for name, sig := range map[string]os.Signal{"closed pipe": nil, "Ctrl-C": os.Interrupt, "SIGTERM": syscall.SIGTERM} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			sh := onSQLite(t)
			var stderr bytes.Buffer
			reader, writer, err := os.Pipe()
			must(t, err)
			defer reader.Close()
			cmd := sh.command("new", "-n", "1000000000000")
			cmd.Stdout, cmd.Stderr = writer, &stderr
			must(t, cmd.Start())
			writer.Close()
			out := bufio.NewReader(reader)
			_, err = out.ReadString('\n')
			must(t, err)
			equal(t, sh.workers().Held, 1) // Meanwhile the pipe fills up.

			if sig == nil {
				reader.Close()
				must(t, cmd.Wait())
			} else {
				must(t, cmd.Process.Signal(sig))
				_ = cmd.Wait()
				equal(t, cmd.ProcessState.ExitCode(), 130)
				rest, err := io.ReadAll(out)
				must(t, err)
				for line := range strings.Lines(string(rest)) {
					equal(t, len(line), 20)
				}
			}
			equal(t, stderr.String(), "")
			sh.released()
		})
	}
}

func TestSchemaMakesTheTablesThatFirnUses(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db, tables := d.Open(t), []string{"--worker-table", "w", "--segment-table", "s"}
		script := shell{T: t}.ok(append(tables, "schema", string(d.Kind), "--goose")...)
		contains(t, script, "-- +goose Up\nCREATE TABLE")
		testdb.Exec(t, db, strings.Split(strings.TrimSuffix(script, ";\n"), ";\n")...)
		testdb.Exec(t, db, "SELECT * FROM w, w_layout, s")

		sh.ok("new", twitter, "--worker-table", "w")
		sh.ok("segments", "create", "orders", "--segment-table", "s")
		equal(t, count(t, db, "SELECT count(*) FROM w, w_layout, s WHERE w.namespace = 'default' AND s.name = 'orders'"), 1)
		equal(t, len(fromJSON[[]string](t, sh.ok("schema", string(d.Kind), "--json", "--only", "workers"))), 2)
		sh.fails("not one of mysql", "schema", "oracle")
	})
}
