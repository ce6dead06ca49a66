package bench

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

// command is the built firn binary, with a store.
type command struct{ binary, store string }

func buildCommand(b *testing.B) command {
	c := command{binary: filepath.Join(b.TempDir(), "firn")}
	output(b, exec.Command("go", "-C", "../..", "build", "-buildvcs=false", "-o", c.binary, "./cmd/firn"))
	return c
}

// on returns the command on a new SQLite store, after running statements there.
func (c command) on(b *testing.B, statements ...string) command {
	path := filepath.Join(b.TempDir(), "ids.db")
	c.store = "sqlite:" + path
	output(b, c.with("segments", "create", "orders"))
	output(b, c.with("new"))
	testdb.Exec(b, testdb.Database{Kind: testdb.SQLite, DSN: path}.Open(b), statements...)
	return c
}

func (c command) with(args ...string) *exec.Cmd {
	cmd := exec.Command(c.binary, args...)
	cmd.Env = []string{"FIRN_STORE=" + c.store}
	return cmd
}

func output(b *testing.B, cmd *exec.Cmd) string {
	b.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		b.Fatalf("%v: %v\n%s", cmd, err, out)
	}
	return string(out)
}

func tool(b *testing.B, name string) string {
	path, err := exec.LookPath(name)
	if err != nil {
		testdb.Missing(b, name)
	}
	return path
}

// figure returns the number that pattern's group finds in text.
func figure(b *testing.B, text, pattern string) float64 {
	b.Helper()
	match := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if match == nil {
		b.Fatalf("%s is not in:\n%s", pattern, text)
	}
	n, err := strconv.ParseFloat(match[1], 64)
	if err != nil {
		b.Fatal(err)
	}
	return n
}

// measure times whole runs. GNU time takes their peak memory, because the peak of a
// direct child would include this process's own.
func (c command) measure(b *testing.B, stdin string, args ...string) {
	timer, peak := tool(b, "time"), 0.0
	for b.Loop() {
		var stderr strings.Builder
		cmd := exec.Command(timer, append([]string{"-f", "peak %M", c.binary}, args...)...)
		cmd.Env, cmd.Stdin, cmd.Stderr = c.with().Env, strings.NewReader(stdin), &stderr
		if err := cmd.Run(); err != nil {
			b.Fatalf("%v: %v\n%s", args, err, &stderr)
		}
		peak = max(peak, figure(b, stderr.String(), `peak (\d+)`))
	}
	b.ReportMetric(peak/1024, "peak-MiB")
}

func BenchmarkCommand(b *testing.B) {
	built := buildCommand(b)
	sizes := func(name string, small, large int, f func(b *testing.B, n int)) {
		for _, n := range []int{small, large} {
			b.Run(fmt.Sprintf("%s/n=%d", name, n), func(b *testing.B) { f(b, n) })
		}
	}
	// series starts an INSERT that can select i from 1 to n.
	series := func(n int) string {
		return fmt.Sprintf("WITH RECURSIVE series(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM series WHERE i < %d) ", n)
	}

	sizes("new", 1, 10_000_000, func(b *testing.B, n int) { built.on(b).measure(b, "", "new", "-n", fmt.Sprint(n)) })
	sizes("new-segment", 1, 10_000_000, func(b *testing.B, n int) {
		built.on(b).measure(b, "", "new", "--segment", "orders", "-n", fmt.Sprint(n))
	})
	sizes("decode", 1, 1_000_000, func(b *testing.B, n int) {
		built.measure(b, output(b, built.on(b).with("new", "-n", fmt.Sprint(n))), "decode")
	})
	sizes("workers", 1, 1023, func(b *testing.B, n int) {
		built.on(b, "DELETE FROM firn_workers",
			series(n)+"INSERT INTO firn_workers SELECT 'default', i, 'owner', 1, 'host', i, 1, 1 FROM series").measure(b, "", "workers")
	})
	sizes("segments", 1, 10_000, func(b *testing.B, n int) {
		built.on(b, series(n)+"INSERT INTO firn_segments SELECT 'counter' || i, i, 1, 0, 0, 1 FROM series").measure(b, "", "segments")
	})
	sizes("check", 1, 1_000_000, func(b *testing.B, n int) {
		// The keys are all recent, so that each is read, and all of worker 0.
		hourAgo := snowflake.Twitter().MinID(time.Now().Add(-time.Hour))
		built.on(b, "CREATE TABLE orders (id BIGINT PRIMARY KEY)",
			series(n)+fmt.Sprintf("INSERT INTO orders SELECT %d + (i << 22) FROM series", hourAgo)).measure(b, "", "check", "--workers", "1-1023")
	})
	b.Run("schema", func(b *testing.B) { built.measure(b, "", "schema", "postgres") })
}

// serve runs the service until the benchmark ends, and returns its URL.
func (c command) serve(b *testing.B) string {
	cmd := c.with("serve", "--listen", "127.0.0.1:0")
	log, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_, _ = io.Copy(io.Discard, log)
		if err := cmd.Wait(); err != nil {
			b.Error(err)
		}
	})
	line, _ := bufio.NewReader(log).ReadString('\n')
	return fmt.Sprintf("http://127.0.0.1:%.0f", figure(b, line, `addr=\S+:(\d+)`))
}

const (
	wrkSeconds = 3
	leafPath   = "/api/snowflake/get/key"
)

// wrk returns the requests a second that url answers, all of which must succeed.
func wrk(b *testing.B, url string, seconds int) float64 {
	out := output(b, exec.Command(tool(b, "wrk"), "-t1", "-c32", fmt.Sprintf("-d%ds", seconds), url))
	if strings.Contains(out, "Non-2xx") || strings.Contains(out, "Socket errors") {
		b.Fatal(out)
	}
	return figure(b, out, `Requests/sec:\s+(\S+)`)
}

// listen is used instead of httptest, which takes a lock for each request.
func listen(b *testing.B, server *http.Server) string {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		b.Fatal(err)
	}
	go func() { _ = server.Serve(l) }()
	b.Cleanup(func() { server.Close() })
	return "http://" + l.Addr().String()
}

// BenchmarkServe compares the service with a bare handler that returns a constant.
// "guarded" is that handler with the timeouts and the headers that the service must
// have, which shows how much of the difference is net/http's.
func BenchmarkServe(b *testing.B) {
	answer := func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "2139262887754630731") }
	constant := listen(b, &http.Server{Handler: http.HandlerFunc(answer)})
	plainText, noStore := []string{"text/plain; charset=utf-8"}, []string{"no-store"}
	withHeaders := func(w http.ResponseWriter, r *http.Request) {
		w.Header()["Content-Type"], w.Header()["Cache-Control"] = plainText, noStore
		answer(w, r)
	}
	guarded := listen(b, &http.Server{Handler: http.HandlerFunc(withHeaders), ReadTimeout: time.Minute, WriteTimeout: time.Minute})
	firn := buildCommand(b).on(b).serve(b)

	for _, api := range [][2]string{{"leaf", leafPath}, {"native", "/v1/ids"}, {"tinyid", "/tinyid/id/nextIdSimple?bizType=orders"}} {
		for _, impl := range [][2]string{{"constant", constant}, {"guarded", guarded}, {"firn", firn}} {
			b.Run("api="+api[0]+"/impl="+impl[0], func(b *testing.B) {
				var sum float64
				for b.Loop() {
					sum += wrk(b, impl[1]+api[1], wrkSeconds)
				}
				rate := sum / float64(b.N)
				b.ReportMetric(rate, "req/s")
				b.ReportMetric(1e9/rate, "ns/op")
			})
		}
	}
}

// BenchmarkServeMemory fails if a run ten times as long makes the service grow.
func BenchmarkServeMemory(b *testing.B) {
	firn := buildCommand(b).on(b).serve(b)
	after := func(seconds int) float64 {
		wrk(b, firn+leafPath, seconds)
		resp, err := http.Get(firn + "/metrics")
		if err != nil {
			b.Fatal(err)
		}
		defer resp.Body.Close()
		metrics, _ := io.ReadAll(resp.Body)
		return figure(b, string(metrics), `\nprocess_resident_memory_bytes (\S+)`) / (1 << 20)
	}
	for b.Loop() {
		short, long := after(wrkSeconds), after(10*wrkSeconds)
		b.ReportMetric(short, "MiB-after-1x")
		b.ReportMetric(long, "MiB-after-10x")
		if long > 1.25*short {
			b.Errorf("memory grew from %.1f to %.1f MiB", short, long)
		}
	}
}
