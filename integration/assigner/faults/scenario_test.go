//go:build linux

package faults

import (
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

type scenario struct {
	name    string
	network bool // it needs a store that is reached by TCP
	run     func(*testing.T, *fleet)
}

var scenarios = []scenario{
	{"every restart on four workers gets one", false, restartOnFourWorkers},
	{"eight identical processes get distinct workers", false, startEightTogether},
	{"two processes on one shard get different keys", false, writeToOneShard},
	{"a paused process shares no tick with its successor", false, pausePastTheLease},
	{"the reserve outlasts a stalled network", true, func(t *testing.T, f *fleet) { breakNetwork(t, f, testdb.Stall) }},
	{"the reserve outlasts lost replies", true, func(t *testing.T, f *fleet) { breakNetwork(t, f, testdb.DropReplies) }},
	{"Close returns while the store is silent", true, closeWhileSilent},
}

func TestEveryStore(t *testing.T) {
	t.Parallel()
	for _, b := range backends {
		t.Run(b.name, func(t *testing.T) {
			t.Parallel()
			newSite := b.shared(t)
			for _, s := range scenarios {
				if s.network && b.private == nil {
					continue
				}
				t.Run(s.name, func(t *testing.T) {
					t.Parallel()
					s.run(t, newFleet(t, newSite(t)))
				})
			}
			if b.private == nil { // SQLite has no server, and its clock is the host's.
				return
			}
			t.Run("on its own server", func(t *testing.T) {
				t.Parallel()
				clock := testdb.NewClock(t)
				server, newSite := b.private(t)
				server.Follow(clock)
				t.Run("the reserve outlasts a crash", func(t *testing.T) { crashServer(t, newFleet(t, newSite(t)), server) })
				for _, s := range clockScenarios {
					t.Run(s.name, func(t *testing.T) {
						f := newFleet(t, newSite(t))
						defer clock.Shift(t, 0)
						s.run(t, f, clock)
					})
				}
			})
		})
	}
}
