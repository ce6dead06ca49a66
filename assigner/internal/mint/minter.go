// Package mint turns spans of ticks into snowflake IDs. It reads no clock and
// does no I/O: whatever time it is told, it issues increasing IDs inside the span
// that it was granted, and nothing else.
package mint

import (
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// A Span is the ticks (After, Until] of one worker.
type Span struct {
	Worker       int // with the datacenter in its high bits
	After, Until int64
}

// A Minter issues IDs from a span. It is not safe for concurrent use.
type Minter struct {
	timeShift, workerShift int
	perTick, finalTick     int64
	workerLast             bool

	span      Span
	tick      int64 // the last one used, in this span or an earlier one
	last, end int64 // the IDs (last, end] are what is left of that tick
	issued    uint64
	random    uint64 // the state of a linear congruential generator, which a cold call can afford
}

// New returns a Minter with no span. The layout must be valid.
func New(l snowflake.Layout, seed int64) Minter {
	return Minter{
		timeShift:   l.DatacenterBits + l.WorkerBits + l.SequenceBits,
		workerShift: l.SequenceBits,
		perTick:     1 << l.SequenceBits,
		finalTick:   1<<l.TimeBits - 1,
		workerLast:  l.WorkerLast,
		random:      uint64(seed),
	}
}

// Grant replaces the span; the zero Span takes it away. The rest of the current
// tick is given up, unless the new span only extends the old one.
func (m *Minter) Grant(s Span) {
	if s.Worker != m.span.Worker || s.After != m.span.After || s.Until < m.span.Until {
		m.end = m.last
	}
	m.span = s
}

// Span returns the span.
func (m *Minter) Span() Span { return m.span }

// LastTick returns the last tick that was used, or zero.
func (m *Minter) LastTick() int64 { return m.tick }

// NextTick returns the earliest tick that the Minter could start. It is above
// what the worker's earlier owners used, so IDs are unique, and above what this
// Minter used, so they increase across a change of worker.
func (m *Minter) NextTick() int64 { return max(m.span.After, m.tick) + 1 }

// FinalTick returns the layout's last tick.
func (m *Minter) FinalTick() int64 { return m.finalTick }

// Fill issues IDs on the ticks from now to ceiling, moving on as each is
// exhausted, and returns how many it put in dst.
func (m *Minter) Fill(dst []sqltype.ID, now, ceiling int64) int {
	ceiling = min(ceiling, m.span.Until, m.finalTick)
	n := 0
	for n < len(dst) {
		if m.last == m.end || m.tick < now {
			tick := max(now, m.NextTick())
			if tick > ceiling {
				break
			}
			m.start(tick)
		}
		run := dst[n:][:min(int64(len(dst)-n), m.end-m.last)]
		if Count(run, m.last+1); m.workerLast {
			m.moveWorkerLast(run)
		}
		m.last += int64(len(run))
		n += len(run)
	}
	m.issued += uint64(n)
	return n
}

// moveWorkerLast swaps the worker and the sequence, which keeps one worker's IDs in order.
func (m *Minter) moveWorkerLast(ids []sqltype.ID) {
	for i, id := range ids {
		ids[i] = m.id(m.tick, int64(id)&(m.perTick-1))
	}
}

func (m *Minter) id(tick, sequence int64) sqltype.ID {
	if m.workerLast {
		return sqltype.ID(tick<<m.timeShift | sequence<<(m.timeShift-m.workerShift) | int64(m.span.Worker))
	}
	return sqltype.ID(tick<<m.timeShift | int64(m.span.Worker)<<m.workerShift | sequence)
}

// skip returns a random sequence in the lower half. Starting a tick at zero would end
// every ID of a quiet generator in zeros, and id % shards would pick one shard.
func (m *Minter) skip() int64 {
	m.random = m.random*6364136223846793005 + 1442695040888963407
	return int64(m.random>>33) & (m.perTick - 1) >> 1
}

func (m *Minter) start(tick int64) {
	first := tick<<m.timeShift | int64(m.span.Worker)<<m.workerShift
	var skip int64 // A busy generator needs the whole tick.
	if exhausted := m.last == m.end && tick == m.tick+1 && m.tick > m.span.After; !exhausted {
		skip = m.skip()
	}
	m.tick, m.last, m.end = tick, first+skip-1, first+m.perTick-1
}

// Rest returns the IDs (last, end] that are left of the current tick, or none if the
// layout's IDs are not consecutive. A caller that issues some of them itself must call
// Used before any other method.
func (m *Minter) Rest() (last, end int64) {
	if m.workerLast {
		return 0, 0
	}
	return m.last, m.end
}

// Used records that the IDs up to last are taken.
func (m *Minter) Used(last int64) { m.issued, m.last = m.issued+uint64(last-m.last), last }

// Issued counts the IDs from Fill and Used.
func (m *Minter) Issued() uint64 { return m.issued }

// Left returns about how many IDs the span has from the tick now on.
func (m *Minter) Left(now int64) int64 {
	left := max(min(m.span.Until, m.finalTick)-max(now, m.NextTick())+1, 0) * m.perTick
	if m.tick >= now {
		left += m.end - m.last
	}
	return left
}

// Count fills dst with consecutive IDs.
func Count(dst []sqltype.ID, first int64) {
	id := sqltype.ID(first)
	for ; len(dst) >= 4; dst, id = dst[4:], id+4 { // Go does not unroll loops.
		dst[0], dst[1], dst[2], dst[3] = id, id+1, id+2, id+3
	}
	for i := range dst {
		dst[i] = id + sqltype.ID(i)
	}
}
