package e2e

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// ask sends a request on a new connection, and reads no more than the status.
func (s *service) ask(path string) (net.Conn, int) {
	s.Helper()
	conn, err := net.Dial("tcp", s.addr)
	must(s.T, err)
	s.Cleanup(func() { conn.Close() })
	must(s.T, conn.(*net.TCPConn).SetReadBuffer(4096))
	fmt.Fprintf(conn, "GET %s HTTP/1.1\r\nHost: firn\r\n\r\n", path)
	var version string
	var status int
	_, err = fmt.Fscan(bufio.NewReader(conn), &version, &status)
	must(s.T, err)
	return conn, status
}

func TestServeBoundsTheIDsInFlight(t *testing.T) {
	t.Parallel()
	s := onSQLite(t).serve()
	var unread []net.Conn
	statuses := map[int]int{}
	for range 30 {
		// The kernel's buffers can take one answer, so each client asks for three.
		conn, status := s.ask(strings.Repeat("/v1/ids?count=100000 HTTP/1.1\r\nHost: firn\r\n\r\nGET ", 2) + "/v1/ids?count=100000")
		unread = append(unread, conn)
		statuses[status]++
	}
	if statuses[http.StatusOK] == 0 || statuses[http.StatusServiceUnavailable] == 0 || len(statuses) != 2 {
		t.Errorf("the statuses are %v; want 200 and then 503", statuses)
	}
	equal(t, len(s.ids("/v1/ids?count=100")), 100)
	for _, conn := range unread {
		conn.Close()
	}
	eventually(t, "large batches work again", func() bool { return s.get("/v1/ids?count=100000").status == http.StatusOK })
}

func TestServeBoundsConnections(t *testing.T) {
	t.Parallel()
	s := onSQLite(t).serve("--max-connections", "8")
	// These come first, because the server counts a closed connection for a moment longer.
	start, silent := time.Now(), make([]net.Conn, 9)
	for i := range silent {
		var err error
		silent[i], err = net.Dial("tcp", s.addr)
		must(t, err)
	}
	// Go's client takes an answer that comes before its request for a stray one.
	must(t, silent[8].SetReadDeadline(time.Now().Add(50*time.Millisecond)))
	if n, _ := silent[8].Read(make([]byte, 1)); n > 0 && time.Since(start) < 250*time.Millisecond {
		t.Error("a refusal did not wait for the request")
	}
	_, status := s.ask("/v1/ids")
	equal(t, status, http.StatusServiceUnavailable)
	for _, conn := range silent {
		conn.Close()
	}
	for range 20 { // Clients that keep their connections leave room for others.
		eventually(t, "it answers", func() bool { _, status := s.ask("/v1/ids"); return status == http.StatusOK })
	}
}

func TestServeLeavesFileDescriptorsForItsStore(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	sh.ok("segments", "create", "orders")
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	sh.wrapper = []string{"sh", "-c", `ulimit -n 64 && exec "$0" "$@"`}
	s := sh.serve()
	for range 100 {
		conn, err := net.Dial("tcp", s.addr)
		must(t, err)
		defer conn.Close()
	}
	_, status := s.ask("/v1/ids")
	equal(t, status, http.StatusServiceUnavailable)
	if log := s.log(); strings.Contains(log, "too many open files") {
		t.Error(log)
	}
}
