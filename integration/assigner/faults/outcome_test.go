//go:build linux

package faults

import (
	"database/sql"
	"errors"
	"io"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// An unknownOutcome is a way for the write of a worker's record to fail.
type unknownOutcome struct {
	name      string
	statement string // UPDATE, or the COMMIT after it
	ran       bool   // whether the server got that statement
}

var unknownOutcomes = []unknownOutcome{
	{"a lost commit", "COMMIT", false},
	{"a lost reply to the commit", "COMMIT", true},
	{"a lost reply to the update", "UPDATE", true},
}

// MySQL's statements carry their values, and a generator has one at a time in flight.
var swapOfWorker = regexp.MustCompile(`^UPDATE .*SET owner = '(\w+)'.* WHERE namespace = 'default'`)

// pool returns a pool on which the n-th write of an owner fails if fails(n), counting
// from 1, and a function that lists the owners written so far.
func (o unknownOutcome) pool(t *testing.T, fails func(n int) bool) (*sql.DB, func() []string) {
	var (
		mu      sync.Mutex
		owners  []string
		failing bool
	)
	fail := func(statement string, ran bool) error {
		mu.Lock()
		defer mu.Unlock()
		if m := swapOfWorker.FindStringSubmatch(statement); m != nil && !ran {
			owners = append(owners, m[1])
			failing = fails(len(owners))
		}
		if failing && ran == o.ran && strings.HasPrefix(statement, o.statement) {
			failing = false
			return io.ErrUnexpectedEOF
		}
		return nil
	}
	db := wrapper{
		before: func(statement string) error { return fail(statement, false) },
		after:  func(statement string) error { return fail(statement, true) },
	}.pool(t, addressOf(testdb.New(t, testdb.MariaDB)))
	return db, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return owners
	}
}

func TestAClaimWithAnUnknownOutcomeGrantsNothing(t *testing.T) {
	t.Parallel()
	for _, o := range unknownOutcomes {
		t.Run(o.name+" every time", func(t *testing.T) {
			db, _ := o.pool(t, func(int) bool { return true })
			if _, err := tryOpen(t, db); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("Open = %v", err)
			}
		})

		t.Run(o.name+" once", func(t *testing.T) {
			db, owners := o.pool(t, func(n int) bool { return n == 1 })
			next(t, open(t, db))
			if got := owners(); len(got) < 2 || got[0] == got[1] {
				t.Errorf("the claims had the tokens %v; want a second claim with a new one", got)
			}
		})
	}
}

func TestARenewalWithAnUnknownOutcomeGrantsNothing(t *testing.T) {
	t.Parallel()
	for _, o := range unknownOutcomes {
		t.Run(o.name, func(t *testing.T) {
			t.Parallel()
			db, _ := o.pool(t, func(n int) bool { return n > 1 })
			g := open(t, db)
			end := time.Now().Add(lease) // The claim cannot reach further.

			await(t, "a failed renewal", func() bool { return g.Status().Failures > 0 })
			var err error
			for ids := make([]sqltype.ID, 1<<16); err == nil; {
				err = g.Fill(t.Context(), ids)
				if at := snowflake.Twitter().Decode(ids[len(ids)-1]).Time; at.After(end) {
					t.Fatalf("an ID has the time %v, and the confirmed lease ended by %v", at, end)
				}
			}
			if !errors.Is(err, assigner.ErrUnavailable) {
				t.Errorf("Fill = %v", err)
			}
		})
	}
}
