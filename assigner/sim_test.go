//go:build go1.25

package assigner

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/firnid/firn/assigner/internal/mint"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

var (
	firstSeed = flag.Uint64("sim.seed", 0, "the simulation's first seed")
	seeds     = flag.Uint64("sim.seeds", 2000, "how many seeds the simulation runs")
)

// TestSimulation runs the real generator, renewer and minter among faults, and then
// without them. No ID may repeat or decrease, and every generator must recover.
func TestSimulation(t *testing.T) {
	shards := uint64(runtime.GOMAXPROCS(0))
	for shard := range shards {
		t.Run(fmt.Sprint(shard), func(t *testing.T) {
			t.Parallel()
			// The bubble stops real time, so that no context ends by itself.
			synctest.Test(t, func(t *testing.T) {
				for seed := *firstSeed + shard; seed < *firstSeed+*seeds; seed += shards {
					if err := simulate(seed).failure; err != nil {
						t.Fatalf("%v\nreplay: go test ./assigner -run 'TestSimulation$' -sim.seed %d -sim.seeds 1", err, seed)
					}
				}
			})
		})
	}
}

func TestSimulationReplaysASeed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for seed := range uint64(20) {
			a, b := simulate(seed), simulate(seed)
			if a.digest != b.digest || a.now != b.now || len(a.ids) == 0 {
				t.Errorf("seed %d gave %d IDs in %v, then %d in %v", seed, len(a.ids), a.now, len(b.ids), b.now)
			}
		}
	})
}

type simulation struct {
	*world
	history

	layout       snowflake.Layout
	lease        time.Duration
	longestLease time.Duration // that some processes have
	workers      int

	kind              storeKind
	server, oldServer *simServer // the old one only in a split brain
	leaseFile         *simServer // nil unless the store is like a SQLite file
	failovers         int
	behind            time.Duration // how far the server's clock is behind what the first one's would show

	network   *simHost // never pauses; its wall clock is the store's
	latency   time.Duration
	faultRate float64
	down      bool
	calm      bool

	everyProcess []*process
	processes    []*process    // those that have not crashed or begun to close
	latest       time.Duration // the furthest that any clock has jumped ahead of true time
}

// A process opens a generator and calls it on two goroutines.
type process struct {
	*simHost
	g       *Generator // nil until it is open
	highest sqltype.ID
	span    mint.Span // as checkSpans last saw it
	closing bool
	rewound bool // its monotonic clock has gone back
	fresh   bool // its last call, made in the calm, gave a current ID
}

const simStart = 1_800_000_000 * time.Second

func simulate(seed uint64) *simulation {
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0))}
	defer w.end()
	s := &simulation{
		world:     w,
		history:   history{ids: map[sqltype.ID]bool{}, owners: map[workerTick]*process{}, highWater: map[int]int64{}},
		workers:   1 + w.IntN(4),
		kind:      pick(w, reliable, reliable, replicated, replicated, volatile, splitting),
		network:   w.newHost(simStart),
		faultRate: pick(w, 0, 0.05, 0.2),
	}
	s.layout = snowflake.Layout{
		Epoch: time.Unix(0, int64(simStart)).AddDate(0, 0, -30), Tick: pick(w, time.Second, time.Second, 250*time.Millisecond, 10*time.Millisecond),
		TimeBits: 41, WorkerBits: 7, SequenceBits: w.IntN(6),
	}
	s.lease = max(time.Duration(6+w.IntN(7))*s.layout.Tick, time.Second)
	s.latency = s.lease / pick[time.Duration](w, 1000, 100, 30)
	s.longestLease = s.lease
	switch s.kind {
	case replicated:
		s.longestLease *= pick[time.Duration](w, 1, 3)
	case splitting:
		s.workers = 1 << s.layout.WorkerBits // so that most are never in use
	}
	s.prepareStore()
	if s.kind == reliable && w.chance(0.5) {
		s.leaseFile = &simServer{memoryStore: newMemoryStore()}
	}

	for range 3 + w.IntN(2) {
		s.startProcess()
	}
	for range 20 {
		w.runUntil(w.now+w.upTo(s.lease/2), s.failed)
		s.misbehave()
	}

	s.settle()
	recovered := func() bool { return !slices.ContainsFunc(s.processes, func(p *process) bool { return !p.fresh }) }
	w.runUntil(w.now+time.Minute+10*s.longestLease, func() bool { return s.failed() || recovered() })
	if !recovered() {
		s.fail("a generator did not recover after the faults stopped")
	}
	return s
}

func (s *simulation) failed() bool {
	s.checkSpans()
	return s.failure != nil
}

func (s *simulation) misbehave() {
	p := pick(s.world, s.processes...)
	if s.kind != reliable && s.chance(0.15) {
		s.failOverAtRandom()
	}
	if s.leaseFile != nil && s.chance(0.2) {
		clear(s.leaseFile.records)
	}
	if s.kind == reliable && s.chance(0.1) {
		s.importPast()
	}
	switch s.IntN(11) {
	case 0:
		p.crashed = true
		s.remove(p)
		s.startProcess()
	case 1, 2, 3:
		s.closeProcess(p)
		s.startProcess()
	case 4, 5:
		p.pausedUntil, p.frozen = s.now+s.upTo(3*s.lease), s.chance(0.5)
	case 6:
		s.down = !s.down && s.chance(0.7)
	case 7:
		s.rewind(p)
	default:
		h := pick(s.world, p.simHost, s.network, s.network)
		if s.kind != reliable && s.chance(0.8) { // A jump forward ends every span, and so hides overlaps.
			h = p.simHost
		}
		size := pick(s.world, s.layout.Tick, s.lease, s.lease, 3*s.lease, time.Hour)
		step := s.upTo(2*size) - size
		if h == s.network && s.kind != reliable { // The fence assumes so.
			step = step.Abs()
		}
		h.wall += step
		s.latest = max(s.latest, h.wall-s.now-simStart)
	}
}

// rewind does what no host should, because uniqueness may not rest on even the
// monotonic clock, unless the store loses writes.
func (s *simulation) rewind(p *process) {
	if s.kind != reliable {
		return
	}
	p.mono -= s.upTo(3 * s.lease)
	p.rewound = true
}

// settle ends the faults, sets the clocks right, and leaves no more processes than
// workers. The right time is the latest that was ever shown, because a record that
// was written in the future rightly stays taken until then.
func (s *simulation) settle() {
	s.calm, s.down, s.faultRate, s.oldServer = true, false, 0, nil
	for _, h := range s.hosts {
		h.wall, h.drift, h.pausedUntil = simStart+s.now+s.latest, 0, 0
	}
	for len(s.processes) > s.workers {
		s.closeProcess(s.processes[0])
	}
}

func (s *simulation) remove(p *process) {
	s.processes = slices.DeleteFunc(s.processes, func(other *process) bool { return other == p })
}

func (s *simulation) startProcess() {
	p := &process{simHost: s.newHost(s.network.wall + s.upTo(2*s.lease) - s.lease)}
	if !s.calm {
		p.drift = s.upTo(100*time.Millisecond) - 50*time.Millisecond
	}
	if s.kind != reliable {
		p.drift /= 250
	}
	s.processes, s.everyProcess = append(s.processes, p), append(s.everyProcess, p)
	cfg, err := newConfig([]Option{
		WithLayout(s.layout), WithLease(pick(s.world, s.lease, s.longestLease)), WithWorkers(0, s.workers-1),
		WithLogger(slog.New(slog.DiscardHandler)),
	})
	if err != nil {
		s.fail("%v", err)
	}
	p.spawn(func() {
		for p.g == nil {
			if p.closing {
				return
			}
			if p.g, err = start(context.Background(), p.simHost, s.storeFor(p), cfg); err != nil {
				p.sleep(s.lease / 2)
			}
		}
		if p.closing {
			s.closeProcess(p)
		} else if !s.calm && s.chance(0.1) {
			s.rewind(p)
		}
		p.spawn(func() { s.call(p) })
		s.call(p)
	})
}

// importPast issues IDs for times in which generators and other imports may have run.
func (s *simulation) importPast() {
	p, to := &process{simHost: s.newHost(s.network.wall)}, s.network.time().Add(-s.upTo(5*s.lease))
	from := to.Add(-s.upTo(3 * s.lease))
	p.spawn(func() {
		past, err := StoreReservePast(context.Background(), s.storeFor(p), from, to, WithLayout(s.layout), WithLease(s.lease), WithWorkers(0, s.workers-1))
		for n := 0; err == nil && n < 100; n++ {
			if id, err := past.At(from.Add(s.upTo(to.Sub(from)))); err == nil {
				s.checkID(p, id)
			}
		}
		s.checkHighWater()
	})
}

// storeFor returns a way to the store for one generator or import.
func (s *simulation) storeFor(p *process) Store {
	way := simStore{s: s, host: p.simHost, toOldServer: pick(s.world, 0, 0, 0.5, 1, 1)}
	switch {
	case s.kind != reliable:
		return simFailoverStore{way}
	case s.leaseFile != nil:
		file := newLeaseFile(way, simStore{s: s, host: p.simHost, file: true}, "default", s.layout, func() bool { return s.chance(0.3) })
		file.minExtra, file.maxExtra = 2*s.lease, 3*s.lease
		return file
	}
	return way
}

// closeProcess races Close against the process's callers, and sometimes against itself.
func (s *simulation) closeProcess(p *process) {
	s.remove(p)
	if p.closing = true; p.g != nil {
		for range 1 + s.IntN(2) {
			p.spawn(func() { _ = p.g.Close() })
		}
	}
}

// call calls Next and Fill in bursts, and goes on for a while after Close.
func (s *simulation) call(p *process) {
	for afterClose := 0; afterClose < 3; {
		p.sleep(s.upTo(pick(s.world, s.lease/8, s.lease/2, 2*s.lease)))
		for range pick(s.world, 1, 1, 2, 2*busyCalls) {
			floor, closed, calm := p.highest, p.g.closed, s.calm
			ids := make([]sqltype.ID, pick(s.world, 1, 1, 1, 2, 1+s.IntN(3<<s.layout.SequenceBits)))
			var err error
			if len(ids) == 1 {
				ids[0], err = p.g.Next(context.Background())
			} else {
				err = p.g.Fill(context.Background(), ids)
			}
			if err == nil {
				s.checkIDs(p, floor, ids)
			}
			switch age := s.network.time().Sub(s.layout.Decode(ids[len(ids)-1]).Time); {
			case closed && !errors.Is(err, ErrClosed):
				s.fail("a call after Close returned %v", err)
			case err != nil && !errors.Is(err, ErrClosed) && !errors.Is(err, ErrUnavailable):
				s.fail("unexpected error: %v", err)
			default:
				p.fresh = calm && err == nil && p.g.Status().Healthy && p.g.Status().Early == 0 && age <= s.layout.Tick+2*s.latency+20*time.Millisecond
			}
			if err != nil {
				break
			}
			if !s.calm && !p.closing && s.chance(0.005) {
				s.closeProcess(p)
				s.startProcess()
			}
			if s.chance(0.2) {
				p.sleep(0) // Let others run in the middle of a burst.
			}
		}
		if p.closing {
			afterClose++
		}
	}
}
