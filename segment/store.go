package segment

import (
	"context"
	"fmt"
	"time"

	"github.com/firnid/firn/internal/await"
)

// A Store keeps counters. It must be safe for concurrent use. If a failover can
// make it lose a write that it has acknowledged, it should be a [Jumper]. Package
// storetest checks an implementation.
//
// An error means that the outcome is unknown: the write may have been applied, more
// than once, or may be applied later. A Store that finds itself set up to lose
// writes wraps [ErrNotDurable].
type Store interface {
	// Get returns a counter, or an error that wraps [ErrNotFound]. It may be stale.
	Get(ctx context.Context, name string) (Counter, error)

	// List returns every counter, in order of name.
	List(ctx context.Context) ([]Counter, error)

	// Create stores c unless its name is taken.
	Create(ctx context.Context, c Counter) error

	// Advance atomically sets a counter's Last to max(Last, floor) + n, and returns
	// the counter as that write left it. Neither floor nor n is negative. It wraps
	// [ErrNotFound] for a missing counter and [ErrExhausted] if the sum overflows.
	Advance(ctx context.Context, name string, floor, n int64) (Counter, error)
}

// A Defaulter is a Store that needs other defaults than the usual ones.
type Defaulter interface {
	Store
	Defaults() Defaults
}

// Defaults are settings that a Store asks for.
type Defaults struct {
	Step            int64 // raises the default of [WithStep]
	ExistingCounter bool  // implies [WithExistingCounter]
}

func defaultsOf(store Store) Defaults {
	if d, ok := store.(Defaulter); ok {
		return d.Defaults()
	}
	return Defaults{}
}

// A Diagnoser is a Store that can tell why a call to it has not returned.
type Diagnoser interface {
	Store

	// Diagnose returns the likely cause and its remedy, or "". It must not block.
	Diagnose() string
}

func noAnswer(store Store) error {
	if d, ok := store.(Diagnoser); ok {
		if cause := d.Diagnose(); cause != "" {
			return fmt.Errorf("%w: %s", await.ErrNoAnswer, cause)
		}
	}
	return await.ErrNoAnswer
}

// A Counter is the stored state of one sequence of IDs.
type Counter struct {
	// Name is 1 to 128 bytes of printable UTF-8.
	Name string `json:"name"`

	// Last is the highest number that any generator has been granted. For a daily
	// counter it is the date followed by a count of 11 digits.
	Last int64 `json:"last,string"`

	// Only the numbers n with n % Stride == Remainder are issued.
	Stride    int64 `json:"stride"`
	Remainder int64 `json:"remainder"`

	// RandomBits is how many random bits follow the number in an ID.
	RandomBits int `json:"random_bits"`

	// Step is the IDs per range that Leaf's or TinyID's table asks for, or zero.
	Step int64 `json:"step,omitzero"`

	// Digits and Zone are those of [WithDaily], or zero. Zone is a name such as
	// "Asia/Shanghai", or an offset such as "+08:00".
	Digits int    `json:"digits,omitzero"`
	Zone   string `json:"zone,omitzero"`
}

// Left returns how many more IDs the counter can grant; today, if it is daily.
func (c Counter) Left() int64 {
	s := c.shape()
	if s.check() != nil {
		return 0
	}
	last := max(c.Last, 0)
	if zone, err := loadZone(c.Zone); s.digits > 0 && err == nil {
		last = max(last, dayStart(zone, time.Now()))
	}
	return max(s.rank(s.limit(last))-s.rank(last), 0)
}

func (c Counter) shape() shape {
	return shape{c.Stride, c.Remainder, c.RandomBits, c.Digits, c.Zone}
}
