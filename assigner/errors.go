package assigner

import "errors"

// Errors wrap these with the values involved. Test for them with [errors.Is].
var (
	// ErrNoFreeWorker means that every worker in the range is leased.
	ErrNoFreeWorker = errors.New("no free worker")

	// ErrLayoutMismatch means that the namespace is pinned to another layout.
	ErrLayoutMismatch = errors.New("layout mismatch")

	// ErrClockSkew means that the store's clock is too far from the host's.
	ErrClockSkew = errors.New("clock skew")

	// ErrUnavailable means that the reserve is empty and no lease could be had in
	// time. The error also wraps the cause, and a later call may succeed.
	ErrUnavailable = errors.New("no ID is available")

	// ErrClosed means that the generator has been closed.
	ErrClosed = errors.New("generator is closed")
)

// errUnusable marks what no retry can mend.
var errUnusable = errors.New("unusable layout")
