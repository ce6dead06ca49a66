package assigner

import (
	"errors"

	"github.com/firnid/firn/internal/health"
)

// Errors wrap these with the values involved. Test for them with [errors.Is]. The last
// three are the same values as package segment's.
var (
	// ErrNoFreeWorker means that every worker in the range is leased.
	ErrNoFreeWorker = errors.New("no free worker")

	// ErrLayoutMismatch means that the namespace is pinned to another layout.
	ErrLayoutMismatch = errors.New("layout mismatch")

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

// errUnusable marks what no retry can mend.
var errUnusable = errors.New("unusable layout")
