package segment

import (
	"errors"
	"fmt"

	"github.com/firnid/firn/internal/health"
)

// Errors wrap these with the values involved. Test for them with [errors.Is]. The last
// three are the same values as package assigner's.
var (
	// ErrNotFound means that the counter does not exist, and may not be created.
	ErrNotFound = errors.New("no such counter")

	// ErrMismatch means that the counter is pinned to other settings, that its record is
	// damaged or from a later Firn, or that two masters would issue the same IDs.
	ErrMismatch = errors.New("counter mismatch")

	// ErrRewound means that the counter went back or vanished while it was in use,
	// and the generator cannot repair it yet. It comes inside [ErrUnavailable].
	ErrRewound = errors.New("counter was rewound")

	// ErrExhausted means that the counter has too few IDs left: below 2^63, or today
	// if it is daily.
	ErrExhausted = errors.New("counter is exhausted")

	// ErrNotDurable means that the store is set up so that it can forget a write.
	ErrNotDurable = health.ErrNotDurable

	// ErrUnavailable means that the reserve is too small and the store gave no range
	// in time. The error also wraps the cause, and a later call may succeed.
	ErrUnavailable = health.ErrUnavailable

	// ErrClosed means that the generator has been closed.
	ErrClosed = health.ErrClosed
)

// wrap names the package in an error on its way out.
func wrap(err *error) {
	if *err != nil {
		*err = fmt.Errorf("segment: %w", *err)
	}
}
