package gormid_test

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"
	"gorm.io/gorm/utils/tests"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

// These tests need no rows. Those that do are in integration/gormid.

const firstID = 2139262887754630731

// dryRun returns a database that builds statements and runs none.
func dryRun(tb testing.TB, log logger.Interface, plugins ...gorm.Plugin) *gorm.DB {
	tb.Helper()
	db, err := gorm.Open(tests.DummyDialector{}, &gorm.Config{DryRun: true, SkipDefaultTransaction: true, Logger: log})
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
		{gormid.New(ids, gormid.WithoutTables("a, b")), "one table name in each argument"},
		{gormid.New(ids, gormid.WithoutTables(" ")), "one table name in each argument"},
		{gormid.New(ids, gormid.WithModels(nil)), "a model is nil"},
		{gormid.New(ids, gormid.WithModels("users")), "read the model string"},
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
	type float struct {
		ID float64 `firn:"fill"`
	}
	type short struct {
		ID string `firn:"fill" gorm:"size:10"`
	}
	type sized struct {
		ID int64 `firn:"fill" gorm:"size:32"`
	}
	ids := firntest.NewCounter(firstID)
	db := dryRun(t, logger.Discard, gormid.New(ids, gormid.WithSource("orders", ids)))
	wantError(t, db.Create(&misspelt{}).Error, `misspelt.ID: unknown tag firn:"fil"`)
	wantError(t, db.Create(&unknown{}).Error, `no source is named "order" (there are ["orders"])`)
	wantError(t, db.Create(&float{}).Error, "a float64 cannot hold an ID")
	wantError(t, db.Create(&short{}).Error, "it takes 1 to 9999999999")
	wantError(t, db.Create(&sized{}).Error, "it takes 1 to 2147483647")
}

type quotedID int64

func (id quotedID) MarshalText() ([]byte, error) { return sqltype.ID(id).MarshalText() }

func TestIntegerKeysRefuseWhatJavaScriptWouldRound(t *testing.T) {
	type number struct{ gorm.Model }
	type quoted struct {
		ID uint `json:"id,omitempty,string"`
	}
	type hidden struct {
		gorm.Model `json:"-"`
	}
	type tagged struct {
		gorm.Model `firn:"fill"`
	}
	type marshaled struct{ ID quotedID }
	open := func(first sqltype.ID, opts ...gormid.Option) *gorm.DB {
		return dryRun(t, logger.Discard, gormid.New(firntest.NewCounter(first), append(opts, gormid.WithIntegerKeys())...))
	}
	rows := make([]number, 2)
	err := open(1<<53 - 1).Create(&rows).Error
	for _, want := range []string{"number.ID", "9007199254740992", "JavaScriptSafe", "sqltype.ID", ",string", "WithLargeNumbers", `firn:"fill"`} {
		wantError(t, err, want)
	}
	if rows[0].ID != 0 {
		t.Errorf("a refused row has the key %d", rows[0].ID)
	}
	wantError(t, open(firstID).Model(&number{}).Create(map[string]any{}).Error, "JavaScript")

	for _, result := range []*gorm.DB{
		open(1<<53 - 2).Create(&rows),
		open(firstID, gormid.WithLargeNumbers()).Create(&number{}),
		open(firstID).Create(&quoted{}),
		open(firstID).Create(&hidden{}),
		open(firstID).Create(&tagged{}),
		open(firstID).Create(&marshaled{}),
		open(firstID).Create(&gormid.Model{}),
	} {
		if result.Error != nil || !strings.Contains(result.Statement.SQL.String(), "`id`") {
			t.Errorf("%T: got %v and %s", result.Statement.Dest, result.Error, &result.Statement.SQL)
		}
	}
}

func TestKeyNeedsAHookOfAFilledModel(t *testing.T) {
	db := dryRun(t, logger.Discard, gormid.New(new(firntest.Counter)))
	for _, tx := range []*gorm.DB{nil, {}, db, db.Create(&item{})} {
		_, err := gormid.Key(tx)
		wantError(t, err, "BeforeCreate")
	}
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
	if len(logged) != 1 || !strings.Contains(logged[0], "user.ID is not filled") || !strings.Contains(logged[0], "sqltype.Of[user]") {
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
			if added := count(with, blank, n) - count(without, preset, n); added > 20 {
				t.Errorf("%d rows: %v more allocations", n, added)
			}
		}
	}
}

func TestNoAllocationPerRow(t *testing.T) {
	type typedID struct{ sqltype.ID }
	type typed struct{ ID typedID }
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
	t.Run("embedded", addedAllocations(embedded{base{firstID}}))
	t.Run("int64", addedAllocations(plain{firstID}))
	t.Run("with a relation", addedAllocations(parent{ID: firstID}))
}

type photo struct{ ID, Seen sqltype.ID }

func (p *photo) BeforeCreate(tx *gorm.DB) (err error) {
	p.Seen, err = gormid.Key(tx)
	return err
}

func TestKeyTakesLinearMemoryWhenRowsAreCopied(t *testing.T) {
	db := dryRun(t, logger.Discard, gormid.New(firntest.NewCounter(2)))
	rows := slices.Repeat([]photo{{ID: 1}}, 5000)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	err := db.Omit("ID").Create(&rows).Error
	runtime.ReadMemStats(&after)
	if err != nil || slices.ContainsFunc(rows, func(p photo) bool { return p.ID == 1 || p.ID != p.Seen }) {
		t.Fatalf("the last row is %+v, %v", rows[len(rows)-1], err)
	}
	if perRow := int(after.TotalAlloc-before.TotalAlloc) / len(rows); perRow > 10_000 {
		t.Errorf("each row takes %d bytes", perRow)
	}
}
