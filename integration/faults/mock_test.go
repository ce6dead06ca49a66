//go:build linux

package faults

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"testing"
	"time"

	"github.com/DATA-DOG/go-sqlmock"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// A script plays a MySQL server that has one worker. It is for the failures that a
// real one will not give at a chosen statement.
type script struct {
	sqlmock.Sqlmock
	db *sql.DB
}

func newScript(t *testing.T) script {
	db, mock, err := sqlmock.New()
	check(t, err)
	t.Cleanup(func() { db.Close() })
	s := script{mock, db}
	s.read("firn_workers", sqlmock.NewRows(nil))
	s.read("firn_workers_layout", sqlmock.NewRows(nil))
	return s
}

func (s script) open(t *testing.T, lease time.Duration) (*assigner.Generator, error) {
	return tryOpen(t, s.db, assigner.WithDialect("mysql"), assigner.WithWorkers(0, 0), assigner.WithLease(lease))
}

func (s script) read(table string, rows *sqlmock.Rows) {
	s.ExpectExec("START TRANSACTION").WillReturnResult(driver.ResultNoRows)
	s.ExpectQuery("FROM `" + table + "`").WillReturnRows(rows)
	s.ExpectExec("COMMIT").WillReturnResult(driver.ResultNoRows)
}

// offer answers all that comes before a claim, with a free worker.
func (s script) offer() {
	const layout = `{"format":1,"epoch":"2010-11-04T01:42:54.657Z","tick_ns":1000000,"bits":[41,0,10,12]}`
	s.ExpectQuery("UTC_TIMESTAMP").WillReturnRows(sqlmock.NewRows([]string{"now"}).AddRow(time.Now().UnixMilli()))
	s.read("firn_workers_layout", sqlmock.NewRows([]string{"layout"}).AddRow(layout))
	s.read("firn_workers", sqlmock.NewRows(make([]string, 7)).AddRow(0, "", 0, "", 0, 0, 0))
}

// swap answers an UPDATE, which changes a row, and then its commit. It returns
// where it keeps the new owner.
func (s script) swap(updateErr, commitErr error) *captured {
	owner, other := new(captured), sqlmock.AnyArg()
	s.ExpectExec("START TRANSACTION").WillReturnResult(driver.ResultNoRows)
	s.ExpectExec("UPDATE").WithArgs(owner, other, other, other, other, other, other, other, other, other).
		WillReturnResult(sqlmock.NewResult(0, 1)).WillReturnError(updateErr)
	if updateErr == nil {
		s.ExpectExec("COMMIT").WillReturnResult(driver.ResultNoRows).WillReturnError(commitErr)
	}
	if updateErr != nil || commitErr != nil {
		s.ExpectExec("ROLLBACK").WillReturnResult(driver.ResultNoRows)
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
			for range 4 {
				s.offer()
				s.swap(c.update, c.commit)
			}
			if _, err := s.open(t, time.Hour); !errors.Is(err, cmp.Or(c.update, c.commit)) {
				t.Errorf("Open = %v", err)
			}
			check(t, s.ExpectationsWereMet())
		})

		t.Run(c.name+" once", func(t *testing.T) {
			s := newScript(t)
			s.offer()
			first := s.swap(c.update, c.commit)
			s.offer()
			second := s.swap(nil, nil)
			g, err := s.open(t, time.Hour)
			check(t, err)
			next(t, g)
			if first.value == second.value {
				t.Errorf("both claims had the token %v", first.value)
			}
			check(t, s.ExpectationsWereMet())
		})
	}
}

func TestARenewalWithAnUnknownOutcomeGrantsNothing(t *testing.T) {
	t.Parallel()
	for _, c := range unknownOutcomes {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			s := newScript(t)
			s.offer()
			s.swap(nil, nil)
			s.swap(c.update, c.commit) // After this, the mock refuses everything.
			g, err := s.open(t, lease)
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
			check(t, s.ExpectationsWereMet())
		})
	}
}
