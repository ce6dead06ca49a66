//go:build go1.24

package gormid

import (
	"context"
	"database/sql"
	"slices"
	"time"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// inRuns leaves a gap after each run of so many IDs.
type inRuns struct {
	sqltype.Source
	run int
}

func (s inRuns) Fill(ctx context.Context, ids []sqltype.ID) error {
	withGap := make([]sqltype.ID, s.run+1)
	for run := range slices.Chunk(ids, s.run) {
		if err := s.Source.Fill(ctx, withGap); err != nil {
			return err
		}
		copy(run, withGap)
	}
	return nil
}

// lookupCases cover how the plugin finds the rows that an upsert's result leaves open.
var lookupCases = table{
	"the database's collation decides what is equal": func(e *env) {
		name := "VARCHAR(50) CHARACTER SET latin1 COLLATE latin1_general_ci"
		switch e.Kind {
		case testdb.SQLite:
			name = "TEXT COLLATE NOCASE"
		case testdb.Postgres:
			e.ok(e.db.Exec("CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)"))
			name = "TEXT COLLATE caseless"
		}
		e.table("words", "id BIGINT PRIMARY KEY, name "+name+" UNIQUE")
		words := []Tag{{Name: "Café"}, {Name: "'; -- ?"}, {Name: "CAFé"}, {Name: "café"}, {Name: "'; -- ?"}}
		e.ok(e.db.Table("words").Clauses(doNothing).Create(words[:3]))
		e.ok(e.db.Table("words").Clauses(doNothing).Create(words[3:]))
		for i, want := range list(firstID, firstID+1, firstID, firstID, firstID+1) {
			equal(e, words[i].Name, words[i].ID, want)
		}
	},
	"indexes on expressions": func(e *env) {
		if e.Kind == testdb.MariaDB {
			return // it has none
		}
		type Handle struct {
			ID   sqltype.ID
			Name string `gorm:"size:50;uniqueIndex:,expression:(lower(name))"`
		}
		e.must(gormid.Migrator(e.db).AutoMigrate(&Handle{}))
		e.ok(e.db.Create(&Handle{Name: "Go"}))
		for _, target := range [][]clause.Column{nil, {{Name: "lower(name)", Raw: true}}} {
			h := Handle{Name: "gO"}
			e.ok(e.db.Clauses(clause.OnConflict{Columns: target, DoNothing: true}).Create(&h))
			equal(e, "key", h.ID, firstID)
		}
	},
	"an index with a collation of its own": func(e *env) {
		if e.Kind != testdb.SQLite {
			return // the tag names one of SQLite's
		}
		type Login struct {
			ID   sqltype.ID
			Name string `gorm:"uniqueIndex:,collate:NOCASE"`
		}
		e.must(gormid.Migrator(e.db).AutoMigrate(&Login{}))
		logins := []Login{{Name: "Go"}, {Name: "gO"}}
		e.ok(e.db.Clauses(clause.OnConflict{Columns: columns("name"), DoNothing: true}).Create(&logins))
		equal(e, "key", logins[1].ID, firstID)
	},
	"partial indexes": func(e *env) {
		if e.Kind.IsMySQL() {
			return // it has none
		}
		type Seat struct {
			ID   sqltype.ID
			Name string `gorm:"uniqueIndex:,where:live = 1"`
			Live int
		}
		e.must(gormid.Migrator(e.db).AutoMigrate(&Seat{}))
		e.ok(e.db.Create([]Seat{{Name: "a", Live: 1}, {Name: "a"}}))
		for _, conflict := range []clause.OnConflict{doNothing, {Columns: columns("name"), TargetWhere: where("live = 1"), DoNothing: true}} {
			seats := []Seat{{Name: "a", Live: 1}, {Name: "a", Live: 2}}
			e.ok(e.db.Clauses(conflict).Create(&seats))
			equal(e, "key inside the index", seats[0].ID, firstID)
			e.stored(seats[1].ID, "seats", "live = 2")
			e.ok(e.db.Delete(&seats[1]))
		}
	},
	"an index on columns of several types": func(e *env) {
		day, code := time.Date(2030, 1, 2, 3, 4, 5, 6e6, time.UTC), []byte{0, 0xff}
		slots := []Slot{{0, firstID, day, code}, {0, firstID + 1, day, code}, {0, firstID, day.Add(time.Second), code}}
		again := []Slot{slots[2], slots[1], slots[0]}
		e.ok(e.db.Create(&slots))
		e.ok(e.db.Clauses(doNothing).Create(&again))
		for i := range slots {
			equal(e, "key", again[2-i].ID, slots[i].ID)
		}
	},
	"a number in a text column is not confused with its neighbours": func(e *env) {
		if !e.Kind.IsMySQL() {
			return // which compares the two as floats
		}
		type Card struct {
			ID     sqltype.ID
			Number int64 `gorm:"uniqueIndex"`
		}
		e.table("cards", "id BIGINT PRIMARY KEY, number VARCHAR(20) UNIQUE")
		e.ok(e.db.Create([]Card{{1, 1 << 60}, {2, 1<<60 + 1}}))
		cards := []Card{{Number: 1<<60 + 1}, {Number: 1 << 60}}
		e.ok(e.db.Clauses(doNothing).Create(&cards))
		equal(e, "keys", [2]sqltype.ID{cards[0].ID, cards[1].ID}, [2]sqltype.ID{2, 1})
	},
	"new keys are found whether or not they are consecutive": func(e *env) {
		old := Account{Phone: ptr("1")}
		e.ok(e.db.Create(&old))
		for _, run := range []int{1, 7, 100} {
			accounts := make([]Account, 60)
			for i := range accounts {
				accounts[i].Age = run*100 + i
				if i%3 == 1 { // Only its key leads to any other row.
					accounts[i].Phone = old.Phone
				}
			}
			e.ok(e.open(e.pool, &gorm.Config{}, inRuns{e.ids, run}).Clauses(doNothing).Create(&accounts))
			for _, a := range accounts {
				if a.Phone == nil {
					e.stored(a.ID, "accounts", "age = ?", a.Age)
				} else {
					equal(e, "key of a skipped row", a.ID, old.ID)
				}
			}
		}
	},
	"a time that is finer than its column": func(e *env) {
		type Visit struct {
			ID  sqltype.ID
			Day time.Time `gorm:"type:date;uniqueIndex:visit"`
			At  time.Time `gorm:"uniqueIndex:visit"`
		}
		e.must(gormid.Migrator(e.db).AutoMigrate(&Visit{}))
		noon, midnight := time.Date(2030, 1, 2, 12, 0, 0, 123789789, time.UTC), time.Date(2030, 1, 2, 23, 59, 59, 7e8, time.UTC)
		visits := []Visit{{0, noon, noon}, {0, midnight, noon.Add(time.Millisecond)}}
		again := slices.Clone(visits)
		e.ok(e.db.Create(&visits))
		e.ok(e.db.Clauses(doNothing).Create(&again))
		equal(e, "keys", [2]sqltype.ID{again[0].ID, again[1].ID}, [2]sqltype.ID{visits[0].ID, visits[1].ID})
	},
	"NULL matches nothing and two different rows match neither": func(e *env) {
		a := sql.NullString{String: "a", Valid: true}
		old := []Account{{Email: a}, {Phone: ptr("1")}, {}}
		e.ok(e.db.Create(&old))
		accounts := []Account{{Phone: ptr("1")}, {Age: 1}, {Email: a}, {Email: a, Phone: ptr("1")}}
		e.ok(e.db.Clauses(doNothing).Create(&accounts))
		equal(e, "by phone", accounts[0].ID, old[1].ID)
		e.stored(accounts[1].ID, "accounts", "age = 1")
		equal(e, "by email", accounts[2].ID, old[0].ID)
		if e.Kind != testdb.MariaDB { // which says what it met
			equal(e, "by both", accounts[3].ID, 0)
		}
		if e.Kind.IsMySQL() {
			return // it ignores what OnConflict names
		}

		named := Account{Email: a, Phone: ptr("1")}
		e.ok(e.db.Clauses(clause.OnConflict{Columns: columns("phone"), DoNothing: true}).Create(&named))
		equal(e, "by the named one", named.ID, old[1].ID)
		if e.Kind == testdb.Postgres {
			named.ID = 0
			e.ok(e.db.Clauses(clause.OnConflict{OnConstraint: "uni_accounts_email", DoNothing: true}).Create(&named))
			equal(e, "by the named constraint", named.ID, old[0].ID)
		}
	},
	"another tenant's row is not the stored row": func(e *env) {
		e.ok(e.db.Create(&Tenanted{Tenant: 1, Name: "a"}))
		other := Tenanted{Tenant: 2, Name: "a"}
		e.ok(e.db.Clauses(doNothing).Create(&other))
		equal(e, "row", other, Tenanted{Tenant: 2, Name: "a"})
	},
	"a row that matches two has no key and no children": func(e *env) {
		if e.Kind == testdb.MariaDB {
			return // it says what each row met
		}
		twice := e.hiddenTwice()
		rows := []Hidden{twice, {Code: "b", Notes: []Note{{}}}}
		e.ok(e.db.Clauses(doNothing).Create(&rows))
		equal(e, "key", rows[0].ID, 0)
		e.stored(rows[1].ID, "hiddens", "code = 'b'")

		parent, shelf := twice, Shelf{Hiddens: []Hidden{twice, {Code: "c"}}}
		parent.Notes = []Note{{}}
		e.fails(e.db.Clauses(doNothing).Create([]*Hidden{&parent, {Code: "c"}}), "Hidden", "unique index")
		e.fails(e.db.Create(&shelf), "Hidden", "unique index")
		equal(e, "keys", parent.ID+parent.Notes[0].ID+shelf.ID+shelf.Hiddens[0].ID, 0)
		e.count("notes", 1)
		e.count("shelves", 0)

		e.ok(e.db.Clauses(clause.OnConflict{Columns: columns("code"), DoNothing: true}).Create(&parent))
		e.stored(parent.Notes[0].ID, "notes", "hidden_id = ?", firstID)
	},
	"a row newer than the snapshot is found": func(e *env) {
		if e.Kind == testdb.SQLite {
			return // a reader cannot become a writer after another has written
		}
		old, again, preset := Tag{Name: "a"}, Tag{Name: "a"}, Tag{ID: firstID, Name: "other"}
		e.must(e.db.Transaction(func(tx *gorm.DB) error {
			e.ok(tx.Find(&[]Tag{}))
			e.ok(e.db.Create(&old))
			e.ok(tx.Clauses(doNothing).Create(&again))
			return tx.Clauses(doNothing).Create(&preset).Error
		}))
		equal(e, "key", again.ID, old.ID)
		equal(e, "preset key", preset.ID, old.ID)
	},
	"the lookup does not block other inserts": func(e *env) {
		if e.Kind == testdb.SQLite || e.Kind == testdb.MySQL {
			return // there the upsert blocks them by itself
		}
		e.ok(e.db.Create([]Tag{{Name: "a"}, {Name: "b"}}))
		e.must(e.db.Transaction(func(tx *gorm.DB) error {
			e.ok(tx.Clauses(doNothing).Create([]Tag{{Name: "a"}}))
			ctx, cancel := context.WithTimeout(e.Context(), 30*time.Second)
			defer cancel()
			return e.db.WithContext(ctx).Create(&Tag{Name: "d"}).Error
		}))
	},
}

// hiddenTwice stores two rows, and returns a new one that conflicts with both.
func (e *env) hiddenTwice() Hidden {
	e.ok(e.db.Create([]Hidden{{Code: "a"}, {Code: "z", Alias: ptr("x")}}))
	return Hidden{Code: "a", Alias: ptr("x")}
}
