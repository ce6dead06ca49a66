package failover_test

import (
	"io"
	"net"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
)

// A tripCounter is a proxy that counts requests in bursts, each of which is one renewal.
type tripCounter struct {
	addr string

	mu     sync.Mutex
	last   time.Time
	bursts []int
}

func countTrips(t *testing.T, target string) *tripCounter {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	t.Cleanup(func() { l.Close() })
	c := &tripCounter{addr: l.Addr().String()}
	go func() {
		for client, err := l.Accept(); err == nil; client, err = l.Accept() {
			go func() {
				defer client.Close()
				if server, err := net.Dial("tcp", target); err == nil {
					defer server.Close()
					go func() { _, _ = io.Copy(client, server) }()
					_, _ = io.Copy(io.MultiWriter(c, server), client)
				}
			}()
		}
	}()
	return c
}

func (c *tripCounter) Write(request []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.last) > 1200*time.Millisecond {
		c.bursts = append(c.bursts, 0)
	}
	c.last = time.Now()
	c.bursts[len(c.bursts)-1]++
	return len(request), nil
}

// perRenewal waits until two renewals in a row agree, as they may not on a busy machine.
func (c *tripCounter) perRenewal(t *testing.T) (trips int) {
	testdb.Await(t, "two equal renewals", func() bool {
		c.mu.Lock()
		defer c.mu.Unlock()
		if n := len(c.bursts); n > 3 && c.bursts[n-2] == c.bursts[n-3] {
			trips = c.bursts[n-2]
		}
		return trips > 0
	})
	return trips
}

func compareRenewals(t *testing.T, program string, d testdb.Database) {
	f := newFleet(t, "cost", 2)
	f.lease = 6 * time.Second
	before, after := countTrips(t, d.Addr()), countTrips(t, d.Addr())
	release{program, d.Driver(), d.Via(before.addr).DSN}.start(f)
	f.start(sqlStore(t, d.Via(after.addr)))
	was, is := before.perRenewal(t), after.perRenewal(t)
	if t.Logf("a renewal took %d round trips, and now takes %d", was, is); is > was+1 {
		t.Fail()
	}
}
