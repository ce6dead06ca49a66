//go:build linux

package faults

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// A script plays a MySQL server that has one free worker. It is for the failures that
// a real one will not give at a chosen statement. Only the updates are scripted: all
// else succeeds, in any order.
type script struct {
	sqlmock.Sqlmock
	db *sql.DB
}

func newScript(t *testing.T) script {
	var updating atomic.Bool
	db, mock, err := sqlmock.New(sqlmock.QueryMatcherOption(sqlmock.QueryMatcherFunc(func(want, got string) error {
		if got == "START TRANSACTION" || strings.HasPrefix(got, "UPDATE") {
			updating.Store(got != "START TRANSACTION")
		} else if updating.Load() && strings.HasPrefix(got, "COMMIT") {
			got = "the update's commit"
		}
		return sqlmock.QueryMatcherRegexp.Match(want, got)
	})))
	check(t, err)
	t.Cleanup(func() { db.Close() })

	const layout = `{"format":1,"epoch":"2010-11-04T01:42:54.657Z","tick_ns":1000000,"bits":[41,0,10,12]}`
	mock.MatchExpectationsInOrder(false)
	for range 200 {
		mock.ExpectExec("^(START|INSERT|COMMIT|ROLLBACK)").WillReturnResult(sqlmock.NewResult(0, 0))
	}
	for range 20 {
		mock.ExpectQuery("UTC_TIMESTAMP").WillReturnRows(sqlmock.NewRows([]string{"now"}).AddRow(time.Now().UnixMilli()))
		mock.ExpectQuery("SELECT layout").WillReturnRows(sqlmock.NewRows([]string{"layout"}).AddRow(layout))
		mock.ExpectQuery("SELECT worker").WillReturnRows(sqlmock.NewRows(make([]string, 7)).AddRow(0, "", 1, "", 0, 0, 0))
	}
	return script{mock, db}
}

func (s script) open(t *testing.T) (*assigner.Generator, error) {
	return tryOpen(t, s.db, assigner.WithDialect("mysql"), assigner.WithWorkers(0, 0))
}

// swap answers the next UPDATE, which changes a row, and then its commit. It returns
// where it will keep the new owner. An UPDATE that has no answer fails.
func (s script) swap(updateErr, commitErr error) *captured {
	owner, other := new(captured), sqlmock.AnyArg()
	s.ExpectExec("^UPDATE").WithArgs(owner, other, other, other, other, other, other, other, other, other).
		WillReturnResult(sqlmock.NewResult(0, 1)).WillReturnError(updateErr)
	if updateErr == nil {
		s.ExpectExec("the update's commit").WillReturnResult(driver.ResultNoRows).WillReturnError(commitErr)
	}
	return owner
}

type captured struct{ value driver.Value }

func (c *captured) Match(v driver.Value) bool {
	c.value = v
	return true
}

var unknownOutcomes = []struct {
	name           string
	update, commit error
}{
	{"a failed commit", nil, errors.New("deadlock found when trying to get lock")},
	{"a lost reply to the commit", nil, io.ErrUnexpectedEOF},
	{"a lost reply to the update", io.ErrUnexpectedEOF, nil},
}

func TestAClaimWithAnUnknownOutcomeGrantsNothing(t *testing.T) {
	t.Parallel()
	for _, c := range unknownOutcomes {
		t.Run(c.name+" every time", func(t *testing.T) {
			s := newScript(t)
			for range 10 {
				s.swap(c.update, c.commit)
			}
			if _, err := s.open(t); !errors.Is(err, cmp.Or(c.update, c.commit)) {
				t.Errorf("Open = %v", err)
			}
		})

		t.Run(c.name+" once", func(t *testing.T) {
			s := newScript(t)
			first := s.swap(c.update, c.commit)
			second := s.swap(nil, nil)
			g, err := s.open(t)
			check(t, err)
			next(t, g)
			if second.value == nil || first.value == second.value {
				t.Errorf("the claims had the tokens %v and %v; want a second claim with a new one", first.value, second.value)
			}
		})
	}
}

func TestARenewalWithAnUnknownOutcomeGrantsNothing(t *testing.T) {
	t.Parallel()
	for _, c := range unknownOutcomes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newScript(t)
			s.swap(nil, nil)
			s.swap(c.update, c.commit)
			g, err := s.open(t)
			check(t, err)
			end := time.Now().Add(lease) // The claim cannot reach further.

			await(t, "a failed renewal", func() bool { return g.Status().Failures > 0 })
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
