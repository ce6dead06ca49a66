package e2e

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// A service is a running "firn serve".
type service struct {
	*testing.T
	cmd          *exec.Cmd
	logFile      string
	addr, bearer string
}

func (sh shell) start(args ...string) *service {
	sh.Helper()
	s := &service{T: sh.T, logFile: filepath.Join(sh.TempDir(), "log")}
	log, err := os.Create(s.logFile)
	must(sh.T, err)
	defer log.Close()
	s.cmd = sh.command(append([]string{"serve", "--listen", "127.0.0.1:0"}, args...)...)
	s.cmd.Stderr = log
	must(sh.T, s.cmd.Start())
	sh.Cleanup(func() {
		_ = s.cmd.Process.Kill()
		_ = s.cmd.Wait()
		if log := s.log(); sh.Failed() || strings.Contains(log, "DATA RACE") || strings.Contains(log, "panic") {
			sh.Error(log)
		}
	})
	return s
}

func (sh shell) serve(args ...string) *service {
	sh.Helper()
	s := sh.start(args...)
	s.awaitListening()
	return s
}

func (s *service) awaitListening() {
	s.Helper()
	eventually(s.T, "it listens", func() bool { return strings.Contains(fenceWarning.ReplaceAllString(s.log(), ""), "\n") })
	match := regexp.MustCompile(`listening addr=(\S+)`).FindStringSubmatch(s.log())
	if match == nil {
		s.Fatal("it did not start")
	}
	s.addr = match[1]
}

func (s *service) log() string {
	text, _ := os.ReadFile(s.logFile)
	return string(text)
}

func (s *service) as(token string) *service {
	c := *s
	c.bearer = token
	return &c
}

type response struct {
	status int
	body   string
}

func (s *service) get(path string) response { return s.send(http.MethodGet, path, "") }

func (s *service) send(method, path, form string) response {
	s.Helper()
	req, err := http.NewRequest(method, "http://"+s.addr+path, strings.NewReader(form))
	must(s.T, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if s.bearer != "" {
		req.Header.Set("Authorization", "Bearer "+s.bearer)
	}
	resp, err := http.DefaultClient.Do(req)
	must(s.T, err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	must(s.T, err)
	if resp.StatusCode == http.StatusOK && strings.Count(path, "/") > 1 {
		equal(s.T, resp.Header.Get("Cache-Control"), "no-store")
	}
	return response{resp.StatusCode, string(body)}
}

func (s *service) ids(path string) []sqltype.ID {
	s.Helper()
	r := s.get(path)
	equal(s.T, r.status, 200)
	return parseIDs(s.T, strings.Join(fromJSON[struct{ IDs []string }](s.T, r.body).IDs, " "))
}

func TestServeAnswersItsOwnAPI(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	s := sh.serve()
	ids := slices.Concat(s.ids("/v1/ids"), s.ids("/v1/ids?count=100000"))
	distinct(t, ids, 100001)
	equal(t, slices.IsSorted(ids), true)

	equal(t, s.get("/v1/ids?segment=orders").status, 404)
	equal(t, sh.ok("segments", "--json"), "[]\n")
	sh.ok("segments", "create", "orders")
	equal(t, s.send("POST", "/v1/ids", "segment=orders&count=2"), response{200, `{"ids":["1","2"]}`})

	for _, query := range []string{"count=0", "count=100001", "count=-1", "count=1e3", "count=1&count=2", "counter=orders", "segment=", "count=%zz"} {
		r := s.get("/v1/ids?" + query)
		equal(t, r.status, 400)
		contains(t, r.body, `{"error":"`)
	}
	equal(t, s.send("POST", "/v1/ids", `{"segment":"orders"}`).status, 400)
	equal(t, s.send("PUT", "/v1/ids", "token="+strings.Repeat("x", 5000)).status, 400)
	equal(t, s.as(strings.Repeat("x", 32<<10)).get("/v1/ids").status, 431)
	equal(t, s.get("/healthz"), response{200, "ok\n"})
	equal(t, s.get("/readyz"), response{200, "ok\n"})

	series := func() int { return strings.Count(s.get("/metrics").body, "\nfirn_") }
	before := series()
	for i := range 20 {
		s.get(fmt.Sprint("/v1/ids?segment=name", i))
		s.get(fmt.Sprint("/api/snowflake/get/key", i))
		s.get(fmt.Sprint("/path", i))
	}
	equal(t, series(), before)
	contains(t, s.get("/metrics").body, `firn_ids_total{source="snowflake"} 100021`, `firn_ids_total{source="segment"} 2`,
		`firn_requests_total{code="404",endpoint="/v1/ids"} 21`, "firn_lease_healthy 1", "process_resident_memory_bytes")
}

func TestServeInstancesNeverRepeatAnID(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, _ testdb.Database, sh shell) {
		sh.ok("segments", "create", "orders")
		var mu sync.Mutex
		var ids []sqltype.ID
		var clients sync.WaitGroup
		for range 3 {
			s := sh.serve("--step", "10")
			for _, query := range []string{"", "&segment=orders", "&segment=orders"} {
				clients.Go(func() {
					for range 20 {
						batch := s.ids("/v1/ids?count=50" + query)
						mu.Lock()
						ids = append(ids, batch...)
						mu.Unlock()
					}
				})
			}
		}
		clients.Wait()
		distinct(t, ids, 3*3*20*50)
		equal(t, sh.workers().Held, 3)
	})
}

func TestServeDrainsAndReleasesOnSIGTERM(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	s := sh.serve()
	conn, err := net.Dial("tcp", s.addr)
	must(t, err)
	defer conn.Close()
	in := bufio.NewReader(conn)
	answer := func() response {
		resp, err := http.ReadResponse(in, nil)
		must(t, err)
		defer resp.Body.Close()
		body, _ := io.ReadAll(resp.Body)
		return response{resp.StatusCode, string(body)}
	}

	// "100 Continue" shows that the handler is running, and waiting for the body.
	fmt.Fprint(conn, "POST /v1/ids HTTP/1.1\r\nHost: firn\r\nExpect: 100-continue\r\n"+
		"Content-Type: application/x-www-form-urlencoded\r\nContent-Length: 7\r\n\r\n")
	equal(t, answer().status, 100)
	must(t, s.cmd.Process.Signal(syscall.SIGTERM))
	eventually(t, "it drains", func() bool { return strings.Contains(s.log(), "draining") })
	fmt.Fprint(conn, "count=2")
	equal(t, len(fromJSON[struct{ IDs []string }](t, answer().body).IDs), 2)
	must(t, s.cmd.Wait())
	sh.released()
}

func TestServeListensOnlyWithALease(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.SQLite)
	holder, err := assigner.Open(t.Context(), d.Open(t), assigner.WithWorkers(0, 0))
	must(t, err)
	defer holder.Close()
	taken, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer taken.Close()

	// Had it tried to listen first, the address would be the error.
	sh := on(t, storeURL(d))
	args := []string{"serve", "--listen", taken.Addr().String(), "--workers", "0", "--lease", "2s"}
	sh.fails("no free worker", args...)
	must(t, holder.Close())
	sh.fails("address already in use", args...)
	sh.released()
}

func TestServeFailsPlainlyWithoutItsStore(t *testing.T) {
	t.Parallel()
	server := testdb.StartRedis(t, "--requirepass", password)
	sh := on(t, "redis://"+account("")+server.Addr)
	sh.ok("segments", "create", "orders")
	// The reserve is a few dozen IDs.
	s := sh.serve("--layout", "41/10/1", "--tick", "10ms", "--lease", "2s")
	equal(t, len(s.ids("/v1/ids?segment=orders")), 1)

	server.Kill()
	eventually(t, "it is degraded", func() bool { return s.get("/readyz") == response{200, "degraded\n"} })
	equal(t, len(s.ids("/v1/ids")), 1)
	eventually(t, "it is not ready", func() bool { return s.get("/v1/ids?count=1000").status == 503 && s.get("/readyz").status == 503 })
	const why = "no ID is available; the service's log has the cause"
	var requests sync.WaitGroup
	for path, want := range map[string]response{
		"/api/snowflake/get/x":                                   {500, why + "\n"},
		"/api/segment/get/unopened":                              {500, why + "\n"},
		"/tinyid/id/nextId?bizType=orders&batchSize=99999":       {200, `{"data":null,"code":6,"message":"` + why + `"}`},
		"/tinyid/id/nextIdSimple?bizType=orders&batchSize=99999": {503, ""},
		"/tinyid/id/nextSegmentIdSimple?bizType=orders":          {503, ""},
		"/healthz": {200, "ok\n"},
	} {
		requests.Go(func() { equal(t, s.get(path), want) })
	}
	requests.Wait()
	contains(t, s.get("/metrics").body, "firn_lease_healthy 0", "firn_counters_degraded 1")

	server.Restart(t)
	eventually(t, "it recovers", func() bool { return s.get("/readyz").status == 200 && s.get("/api/segment/get/orders").status == 200 })
	contains(t, s.log(), "cannot renew the lease", "cannot open a counter")
	hidesPassword(t, s.log())
}
