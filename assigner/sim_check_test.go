//go:build go1.25

package assigner

import (
	"fmt"
	"time"

	"github.com/firnid/firn/assigner/internal/mint"
	"github.com/firnid/firn/sqltype"
)

type workerTick struct {
	worker int
	tick   int64
}

// A grant is a span that a process could mint from.
type grant struct {
	mint.Span
	owner *process
}

// history is what the simulation has seen issued.
type history struct {
	ids       map[sqltype.ID]bool
	owners    map[workerTick]*process
	highWater map[int]int64 // each worker's last tick
	grants    []grant
	digest    uint64 // of every ID, in order
	failure   error
}

func (s *simulation) fail(format string, args ...any) {
	if s.failure == nil {
		s.failure = fmt.Errorf("at %v: %s", s.now, fmt.Sprintf(format, args...))
	}
}

// checkIDs checks the result of one call, which began when floor was the process's
// highest ID.
func (s *simulation) checkIDs(p *process, floor sqltype.ID, ids []sqltype.ID) {
	lead := p.g.cfg.leadTicks + int64(p.g.clock.read(p.instant)/s.layout.Tick)
	if s.failovers > 0 {
		latest := time.Unix(0, int64(simStart+s.now+s.latest))
		lead = max(lead, int64(latest.Add(s.longestLease+2*clockMargin).Sub(s.layout.Epoch)/s.layout.Tick))
	}
	for _, id := range ids {
		switch tick := s.checkID(p, id); {
		case id <= floor:
			s.fail("ID %d came after %d", id, floor)
		case tick > lead && !p.rewound:
			s.fail("tick %d is past the lead, which ends at %d", tick, lead)
		}
		floor = id
	}
	p.highest = max(p.highest, floor)
	s.checkHighWater()
}

// checkID checks that id is new, and on a tick that is p's alone.
func (s *simulation) checkID(p *process, id sqltype.ID) (tick int64) {
	parts := s.layout.Decode(id)
	at := workerTick{parts.Worker, tickAt(s.layout, parts.Time)}
	switch owner := s.owners[at]; {
	case s.ids[id]:
		s.fail("ID %d was issued twice", id)
	case owner != nil && owner != p:
		s.fail("two owners used tick %d of worker %d", at.tick, at.worker)
	}
	s.ids[id], s.owners[at] = true, p
	s.highWater[at.worker] = max(s.highWater[at.worker], at.tick)
	s.digest = s.digest*31 + uint64(id)
	return at.tick
}

// checkHighWater fails as soon as the store could grant a tick that has been used,
// without waiting for two owners to be unlucky enough to share one.
func (s *simulation) checkHighWater() {
	if s.failovers > 0 {
		return
	}
	for worker, used := range s.highWater {
		if until := s.server.records[recordKey{"default", worker}].Until; until < used {
			s.fail("worker %d has used tick %d, but its record ends at %d", worker, used, until)
		}
	}
}

// checkSpans does the same for a store that loses writes: no new span may overlap one that
// another process has ever held, except for what that process gave back.
func (s *simulation) checkSpans() {
	for _, p := range s.everyProcess {
		if p.g == nil || p.g.minter.Span() == p.span {
			continue
		}
		p.span = p.g.minter.Span()
		for _, other := range s.grants {
			if other.owner.g.closed {
				other.Until = min(other.Until, other.owner.g.minter.LastTick())
			}
			if other.owner != p && !p.g.closed && other.Worker == p.span.Worker && max(other.After, p.span.After) < min(other.Until, p.span.Until) {
				s.fail("the span %+v overlaps %+v, after %d failovers", p.span, other.Span, s.failovers)
			}
		}
		s.grants = append(s.grants, grant{p.span, p})
	}
}
