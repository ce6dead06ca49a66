package health

import "errors"

// Packages assigner and segment both export these, so that code which holds a
// generator of either kind tests for one value.
var (
	ErrNotDurable  = errors.New("the store can forget a write, which would repeat IDs")
	ErrUnavailable = errors.New("no ID is available")
	ErrClosed      = errors.New("generator is closed")
)

// ErrDeleted comes with segment.ErrNotFound from a store that has traces of the counter.
var ErrDeleted = errors.New(`it was deleted, and starting again would repeat IDs; make it with "firn segments create" or segment.Create, starting above every ID issued`)
