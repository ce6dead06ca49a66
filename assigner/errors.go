package assigner

import (
	"errors"
	"slices"

	"github.com/firnid/firn/internal/health"
)

// Errors wrap these with the values involved. Test for them with [errors.Is]. The last
// three are the same values as package segment's.
var (
	// ErrNoFreeWorker means that every worker in the range is leased.
	ErrNoFreeWorker = errors.New("no free worker")

	// ErrLayoutMismatch means that the namespace is pinned to another layout.
	ErrLayoutMismatch = errors.New("layout mismatch")

	// ErrLayoutExhausted means that the layout's time has run out, so that new IDs need
	// another layout.
	ErrLayoutExhausted = errors.New("layout exhausted")

	// ErrClockSkew means that the store's clock is too far from the host's.
	ErrClockSkew = errors.New("clock skew")

	// ErrNotDurable means that the store is set up so that it can forget a write.
	ErrNotDurable = health.ErrNotDurable

	// ErrUnavailable means that the reserve is empty and no lease could be had in
	// time. The error also wraps the cause, and a later call may succeed.
	ErrUnavailable = health.ErrUnavailable

	// ErrClosed means that the generator has been closed.
	ErrClosed = health.ErrClosed
)

// errUnusable marks a layout that has not begun, or whose record cannot be read.
var errUnusable = errors.New("unusable layout")

// isPermanent reports whether no retry can fix err.
func isPermanent(err error) bool {
	return slices.ContainsFunc([]error{ErrLayoutMismatch, ErrLayoutExhausted, ErrClockSkew, ErrNotDurable, errUnusable},
		func(target error) bool { return errors.Is(err, target) })
}
