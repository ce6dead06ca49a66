package testdb

import (
	"net"
	"sync"
	"testing"
)

// Fault is what a Relay does to traffic.
type Fault int

// The faults of a network.
const (
	Healthy     Fault = iota
	Stall             // hold everything back, and deliver it late
	DropReplies       // deliver requests, and lose what the server answers
)

// A Relay is a TCP proxy on loopback that can misbehave.
type Relay struct {
	Addr string

	mu      sync.Mutex
	changed sync.Cond
	target  string
	fault   Fault
	conns   []net.Conn
	closed  bool
}

// NewRelay forwards to target until the test ends.
func NewRelay(tb testing.TB, target string) *Relay {
	tb.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	check(tb, err)
	r := &Relay{Addr: l.Addr().String(), target: target}
	r.changed.L = &r.mu

	var running sync.WaitGroup
	spawn := func(f func()) {
		running.Add(1)
		go func() { //nolint:modernize // This package also builds with Go 1.24.
			defer running.Done()
			f()
		}()
	}
	spawn(func() {
		for {
			client, err := l.Accept()
			if err != nil {
				return
			}
			server, err := r.dial()
			if err != nil {
				client.Close()
				continue
			}
			r.track(client, server)
			spawn(func() { r.copy(server, client, false) })
			spawn(func() { r.copy(client, server, true) })
		}
	})
	tb.Cleanup(func() {
		l.Close()
		r.mu.Lock()
		r.closed = true
		r.mu.Unlock()
		r.track()
		r.Set(Healthy)
		running.Wait()
	})
	return r
}

// Set changes how the relay behaves from now on.
func (r *Relay) Set(fault Fault) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.fault = fault
	r.changed.Broadcast()
}

// Switch sends new connections to target, or refuses them if it is empty.
func (r *Relay) Switch(target string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.target = target
}

func (r *Relay) dial() (net.Conn, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.target == "" {
		return nil, net.ErrClosed
	}
	return net.Dial("tcp", r.target)
}

// Cut closes the connections made so far, as TCP does in the end with silent ones.
func (r *Relay) Cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, c := range r.conns {
		c.Close()
	}
	r.conns = nil
}

// track remembers connections, and closes all of them once the relay is closed.
func (r *Relay) track(conns ...net.Conn) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.conns = append(r.conns, conns...)
	if r.closed {
		for _, c := range r.conns {
			c.Close()
		}
	}
}

func (r *Relay) copy(dst, src net.Conn, replies bool) {
	defer dst.Close()
	buf := make([]byte, 32<<10)
	for broken := false; ; {
		n, err := src.Read(buf)
		// TCP cannot skip bytes: after one lost reply, the connection stays silent.
		broken = r.await() == DropReplies && replies || broken
		if err != nil {
			return
		}
		if !broken {
			if _, err := dst.Write(buf[:n]); err != nil {
				return
			}
		}
	}
}

// await returns the fault in force once it is not Stall.
func (r *Relay) await() Fault {
	r.mu.Lock()
	defer r.mu.Unlock()
	for r.fault == Stall {
		r.changed.Wait()
	}
	return r.fault
}
