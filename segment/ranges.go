package segment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/sqltype"
)

// A Range is the IDs n with After < n <= Last and n % Stride == Remainder.
type Range struct {
	After, Last       sqltype.ID
	Stride, Remainder int64
}

// NextRange fetches one step of IDs for a client that issues them itself, as
// TinyID's does. It always waits for the store, and fails as [Generator.Next] does.
// Only a plain counter in a Store has ranges: not a daily one, nor one with random bits.
func (g *Generator) NextRange(ctx context.Context) (Range, error) {
	return g.NextRangeOf(ctx, g.cfg.step)
}

// NextRangeOf is [Generator.NextRange] for a range of n IDs.
func (g *Generator) NextRangeOf(ctx context.Context, n int64) (Range, error) {
	if err := cmp.Or(g.noRanges, checkStep(n)); err != nil {
		return Range{}, fmt.Errorf("segment: %w", err)
	}
	runs, err := g.allocate(ctx, nil, n, true)
	if err != nil {
		return Range{}, err
	}
	r, s := runs[0], runs[0].shape
	return Range{s.id(r.after+1) - 1, s.id(r.last), s.stride, s.remainder}, nil
}

// A RangeSource is a service that grants ranges. Package remote has one for HTTP.
type RangeSource struct {
	// Name is how errors refer to the source.
	Name string

	// Fetch returns IDs that nobody else was granted. It should return about n.
	Fetch func(ctx context.Context, n int64) (Range, error)
}

// OpenRanges returns a generator that buffers ranges from sources, which must all serve
// one counter. They take turns, and one that is down is skipped, in OpenRanges too. It
// takes [WithStep] and [WithLogger], and gives up after 30 seconds or when ctx ends.
//
// A range that is empty, or is not above the earlier ones that it could overlap, counts
// as a failure of its source.
func OpenRanges(ctx context.Context, sources []RangeSource, opts ...Option) (ids *Generator, err error) {
	defer wrap(&err)
	cfg, err := newConfig(opts)
	if err != nil {
		return nil, err
	}
	allowed := unstated
	if allowed.step, allowed.log = cfg.step, cfg.log; cfg != allowed {
		return nil, errors.New("OpenRanges takes only WithStep and WithLogger")
	}
	if len(sources) == 0 {
		return nil, errors.New("there are no sources")
	}
	ms, calls, granted := make(masters, len(sources)), new(sync.WaitGroup), highMarks{}
	for i, source := range sources {
		if source.Fetch == nil {
			return nil, errors.New("a source's Fetch is nil")
		}
		ms[i] = &master{label: source.Name, allocate: func(ctx context.Context, n int64) (run, error) {
			r, err := await.Tracked(ctx, calls, func() (Range, error) { return source.Fetch(ctx, n) })
			if err != nil {
				return run{}, err
			}
			return granted.accept(r)
		}}
	}
	ctx, finish := bound(ctx)
	defer finish(&err)
	cfg.step = cmp.Or(cfg.step, defaultStep)
	return start(ctx, ms, calls, cfg)
}

// highMarks has the last ID granted for each stride and remainder.
type highMarks map[shape]int64

// accept checks a range, and returns its IDs.
func (marks highMarks) accept(r Range) (run, error) {
	s := shape{stride: r.Stride, remainder: r.Remainder}
	if err := s.check(); err != nil {
		return run{}, fmt.Errorf("the range is not valid: %w", err)
	}
	ids := run{shape: &s, after: s.rank(int64(r.After)), last: s.rank(int64(r.Last))}
	if r.After < 0 || ids.len() <= 0 {
		return run{}, fmt.Errorf("the range is not valid: from %d to %d with %v", r.After, r.Last, s)
	}
	first := s.number(ids.after + 1)
	for other, mark := range marks {
		if disjoint := other.stride == s.stride && other != s; !disjoint && first <= mark {
			return run{}, fmt.Errorf("%w, or a proxy replayed a reply: the range starts at %d, and an earlier one ended at %d", ErrRewound, first, mark)
		}
	}
	marks[s] = s.number(ids.last)
	return ids, nil
}
