// Package health names a generator's troubles, and logs them once each.
package health

import (
	"errors"
	"log/slog"
	"sync/atomic"
)

// An Alarm logs the start and the end of a recurring problem, and nothing in
// between. The zero Alarm is quiet, and it is safe for concurrent use.
//
// Hold no lock while calling it: a user's log handler may itself ask for an ID.
type Alarm struct{ raised atomic.Bool }

// Raise logs a warning, unless the alarm is already raised.
func (a *Alarm) Raise(log *slog.Logger, msg string, cause error) {
	if !a.raised.Swap(true) {
		log.Warn(msg, "error", cause)
	}
}

// Clear logs the recovery, if the alarm is raised.
func (a *Alarm) Clear(log *slog.Logger, msg string) {
	if a.raised.Swap(false) {
		log.Info(msg)
	}
}

// Set raises the alarm if there is a cause, and clears it if not.
func (a *Alarm) Set(log *slog.Logger, cause error, raised, cleared string) {
	if cause != nil {
		a.Raise(log, raised, cause)
	} else {
		a.Clear(log, cleared)
	}
}

// Packages assigner and segment both export these, so that code which holds a
// generator of either kind tests for one value.
var (
	ErrNotDurable  = errors.New("the store can forget a write, which would repeat IDs")
	ErrUnavailable = errors.New("no ID is available")
	ErrClosed      = errors.New("generator is closed")
)

// ErrDeleted comes with segment.ErrNotFound from a store that has traces of the counter.
var ErrDeleted = errors.New(`it was deleted, and starting again would repeat IDs; make it with "firn segments create" or segment.Create, starting above every ID issued`)
