package dryrun

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

// These tests need no rows. Those that do are in integration/gormtest.

const firstID = 2139262887754630731

// dryRun returns a database that builds statements and runs none.
func dryRun(tb testing.TB, log logger.Interface, plugins ...gorm.Plugin) *gorm.DB {
	tb.Helper()
	db, err := gorm.Open(sqlite.Open(":memory:"), &gorm.Config{DryRun: true, SkipDefaultTransaction: true, Logger: log})
	for _, plugin := range plugins {
		if err == nil {
			err = db.Use(plugin)
		}
	}
	if err != nil {
		tb.Fatal(err)
	}
	return db
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v, want one with %q", err, want)
	}
}

func TestUseReportsBadArguments(t *testing.T) {
	ids := new(firntest.Counter)
	for _, c := range []struct {
		plugin *gormid.Plugin
		want   string
	}{
		{gormid.New(nil), "source is nil"},
		{gormid.New((*firntest.Counter)(nil)), "source is nil"},
		{new(gormid.Plugin), "source is nil"},
		{gormid.New(ids, gormid.WithSource("orders", nil)), `"orders" is nil`},
		{gormid.New(ids, gormid.WithSource(" ", ids)), `WithSource(" ")`},
		{gormid.New(ids, gormid.WithSource("a", ids), gormid.WithSource("a ", ids)), `WithSource("a ")`},
	} {
		wantError(t, dryRun(t, logger.Discard).Use(c.plugin), c.want)
	}
}

func TestCreateReportsBadTags(t *testing.T) {
	type misspelt struct {
		ID int64 `firn:"fil"`
	}
	type unknown struct {
		ID int64 `firn:"source:order"`
	}
	type text struct {
		ID string `firn:"fill"`
	}
	type sized struct {
		ID int64 `firn:"fill" gorm:"size:32"`
	}
	ids := firntest.NewCounter(firstID)
	db := dryRun(t, logger.Discard, gormid.New(ids, gormid.WithSource("orders", ids)))
	wantError(t, db.Create(&misspelt{}).Error, `misspelt.ID: unknown tag firn:"fil"`)
	wantError(t, db.Create(&unknown{}).Error, `no source is named "order" (there are ["orders"])`)
	wantError(t, db.Create(&text{}).Error, "a string cannot hold an ID")
	wantError(t, db.Create(&sized{}).Error, "it takes 1 to 2147483647")
}

type zeros struct{ sqltype.Source }

func (zeros) Next(context.Context) (sqltype.ID, error) { return 0, nil }

func TestZeroFromTheSourceIsNotStored(t *testing.T) {
	wantError(t, dryRun(t, logger.Discard, gormid.New(zeros{})).Create(&item{}).Error, "cannot hold the ID 0")
}

type lines []string

func (l *lines) Printf(format string, args ...any) { *l = append(*l, fmt.Sprintf(format, args...)) }

func TestRedefinedKeyTypeIsReportedOnce(t *testing.T) {
	type userID sqltype.ID
	type user struct{ ID userID }
	type optedOut struct {
		ID userID `firn:"-"`
	}
	type plain struct{ ID int64 }
	var logged lines
	db := dryRun(t, logger.New(&logged, logger.Config{LogLevel: logger.Warn}), gormid.New(new(firntest.Counter)))
	for _, row := range []any{&user{}, &user{}, &optedOut{}, &plain{}, &item{}} {
		db.Create(row)
	}
	if len(logged) != 1 || !strings.Contains(logged[0], "user.ID is not filled") || !strings.Contains(logged[0], "`type userID struct{ sqltype.ID }`") {
		t.Errorf("logged %q", logged)
	}
}

type item struct {
	ID   sqltype.ID
	Name string
}

// addedAllocations checks what the plugin adds to a Create of rows with preset keys.
func addedAllocations[T any](preset T) func(*testing.T) {
	return func(t *testing.T) {
		count := func(db *gorm.DB, row T, n int) float64 {
			rows := make([]T, n)
			return testing.AllocsPerRun(20, func() {
				for i := range rows {
					rows[i] = row
				}
				if err := db.Create(&rows).Error; err != nil {
					t.Fatal(err)
				}
			})
		}
		var blank T
		with, without := dryRun(t, logger.Discard, gormid.New(firntest.NewCounter(firstID))), dryRun(t, logger.Discard)
		for _, n := range []int{1, 1000} {
			// A call takes a few, whatever its size.
			if added := count(with, blank, n) - count(without, preset, n); added > 12 {
				t.Errorf("%d rows: %v more allocations", n, added)
			}
		}
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	type typedID struct{ sqltype.ID }
	type typed struct{ ID typedID }
	type pointer struct{ ID *sqltype.ID }
	type base struct{ ID sqltype.ID }
	type embedded struct {
		Base base `gorm:"embedded"`
	}
	type plain struct {
		ID int64 `firn:"fill"`
	}
	type parent struct {
		ID    sqltype.ID
		Items []item `gorm:"many2many:parent_items"`
	}
	t.Run("ID", addedAllocations(item{ID: firstID}))
	t.Run("typed", addedAllocations(typed{typedID{firstID}}))
	t.Run("pointer", addedAllocations(pointer{new(sqltype.ID(firstID))}))
	t.Run("embedded", addedAllocations(embedded{base{firstID}}))
	t.Run("int64", addedAllocations(plain{firstID}))
	t.Run("with a relation", addedAllocations(parent{ID: firstID}))
}
