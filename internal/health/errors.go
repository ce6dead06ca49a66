package health

import "errors"

// Packages assigner and segment both export these, so that code which holds a
// generator of either kind tests for one value.
var (
	ErrNotDurable  = errors.New("the store can forget a write, which would repeat IDs")
	ErrUnavailable = errors.New("no ID is available")
	ErrClosed      = errors.New("generator is closed")
)
