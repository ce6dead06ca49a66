//go:build go1.25

package assigner

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"time"
)

// A storeKind says what can happen to a simulation's store.
type storeKind int

const (
	reliable   storeKind = iota // it loses nothing, and is no FailoverStore
	replicated                  // a failover loses any number of its last writes
	volatile                    // it restarts from an old snapshot, or empty
	splitting                   // after its one failover, the old server runs on
)

// A simServer is one server of the store.
type simServer struct {
	*memoryStore
	info   Server
	states []map[recordKey]Record // that a successor can start from, oldest first
}

// apply runs a request, and remembers the state after it.
func apply[T any](server *simServer, request func(*simServer) T) T {
	reply := request(server)
	if n := len(server.states); n > 0 && !maps.Equal(server.states[n-1], server.records) {
		server.states = append(server.states, maps.Clone(server.records))
	}
	return reply
}

// prepareStore gives the store what the fence assumes: a replica has seen the first
// server's identity, and the longest lease. A volatile store needs neither.
func (s *simulation) prepareStore() {
	s.server = &simServer{memoryStore: newMemoryStore(), info: Server{ID: "0"}}
	switch s.kind {
	case reliable:
		return
	case volatile:
		s.server.info.Started = s.network.time().Add(-time.Hour)
	default:
		first := fence{lease: int64(s.longestLease / s.layout.Tick), server: digest(s.server.info.ID)}
		if _, err := (namespaceStore{s.server, "default"}).swapFence(context.Background(), Record{}, first, s.network.time()); err != nil {
			s.fail("%v", err)
		}
	}
	s.server.states = append(s.server.states, maps.Clone(s.server.records))
}

// failOverAtRandom aims failovers where they hurt, which chance alone seldom does. Often a
// holder is paused, a rival has time to take its worker, and the store forgets the rival.
func (s *simulation) failOverAtRandom() {
	if s.chance(0.7) {
		s.failOver(s.IntN(pick(s.world, 2, 8, 16, 64)))
	}
	if i := slices.IndexFunc(s.processes, func(p *process) bool { return p.span.Until > 0 }); i >= 0 && s.chance(0.7) {
		p := s.processes[i]
		before, end := len(s.server.states), s.now+s.upTo(pick(s.world, s.lease/2, s.lease, 2*s.lease))
		p.pausedUntil, p.frozen = end, s.chance(0.5)
		s.runUntil(end-1, s.failed)
		s.failOver(len(s.server.states) - before)
	}
}

// failOver replaces the server with one that has its own clock, and lacks the last writes.
func (s *simulation) failOver(lost int) {
	if s.kind == splitting && s.failovers > 0 {
		return
	}
	s.failovers++
	old := s.server
	kept := max(len(old.states)-lost, 1)
	s.server = &simServer{memoryStore: newMemoryStore(), info: Server{ID: strconv.Itoa(s.failovers)}, states: old.states[:kept:kept]}
	s.server.records, s.server.layouts = maps.Clone(old.states[kept-1]), maps.Clone(old.layouts)

	behind := s.upTo(clockMargin * 9 / 10)
	s.network.wall, s.behind = s.network.wall+s.behind-behind, behind
	switch s.kind {
	case volatile:
		s.server.info.Started = s.network.time()
	case splitting:
		s.oldServer = old
	}
}

// reach returns the server that a request goes to. In a split brain a host's pool has
// connections to the old server, the new one, or both.
func (c simStore) reach() *simServer {
	if c.file {
		return c.s.leaseFile
	}
	if c.s.oldServer != nil && c.s.chance(c.toOldServer) {
		return c.s.oldServer
	}
	return c.s.server
}

type simFailoverStore struct{ simStore }

func (c simFailoverStore) SwapAndIdentify(ctx context.Context, namespace string, old, next Record) (bool, Server, error) {
	server, err := remote(ctx, c.simStore, func(m *simServer) (server Server) {
		if swapped, _ := m.Swap(ctx, namespace, old, next); swapped {
			server = m.info
			server.Now = c.s.network.time().Truncate(time.Millisecond)
		}
		return server
	})
	return server.ID != "", server, err
}
