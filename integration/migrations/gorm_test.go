package migrations

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/generated/gormgen/model"
	"github.com/firnid/firn/integration/generated/gormgen/query"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func (s *shop) gorm() *gorm.DB {
	db, err := gorm.Open(gormdb.Dialector(s.database.Kind, s.database.Open(s)), &gorm.Config{Logger: logger.Discard})
	must(s.T, err)
	return db
}

// onModel starts the application, whose models are the same with Firn and without.
func (s *shop) onModel(db *gorm.DB, migrator gorm.Migrator) writer {
	type Order struct {
		gorm.Model
		UserID uint
		Item   string
	}
	type User struct {
		gorm.Model
		Name   string
		Orders []Order
	}
	must(s.T, migrator.AutoMigrate(&User{}, &Order{}))
	return func(name string) error {
		return db.Create(&User{Name: name, Orders: []Order{{Item: name}, {Item: name}}}).Error
	}
}

func (s *shop) oldGORM() writer {
	db := s.gorm()
	return s.onModel(db, db.Migrator())
}

func (s *shop) newGORM(ids sqltype.Source) writer {
	db := s.gorm()
	err := db.Use(gormid.New(ids, gormid.WithIntegerKeys(), gormid.WithoutTables("roles")))
	must(s.T, err)
	return s.onModel(db, gormid.Migrator(db))
}

func TestGORMModelMovesToSnowflakesUnderLoad(t *testing.T) {
	each(t, testdb.Servers, func(s *shop) { s.reachSnowflakes(s.oldGORM(), s.newGORM) })
}

// User and Order are the models once their keys are strings in JSON.
type (
	User struct {
		ID     sqltype.ID
		Name   string
		Orders []Order
	}
	Order struct {
		ID, UserID sqltype.ID
		Item       string
	}
)

func (s *shop) typedGORM(ids sqltype.Source) writer {
	db := s.gorm()
	must(s.T, db.Use(gormid.New(ids)))
	must(s.T, gormid.Migrator(db).AutoMigrate(&User{}, &Order{}))
	return func(name string) error {
		return db.Create(&User{Name: name, Orders: []Order{{Item: name}, {Item: name}}}).Error
	}
}

func TestKeysBecomeStringsWithTheirTypeAndThenTakeTheDefaultLayout(t *testing.T) {
	each(t, both, func(s *shop) {
		ctx, sqlDB := s.Context(), s.db
		s.oldGORM()
		s.script("before")
		stopNumbers := s.deploy(s.newGORM(s.snowflakes()))
		s.script("after")
		stopStrings := s.deploy(s.typedGORM(s.snowflakes()))
		stopNumbers()

		var typed User
		var plain gorm.Model
		db := s.gorm()
		must(s.T, db.Last(&typed).Error)
		must(s.T, db.Table("users").First(&plain, typed.ID).Error)
		got, err := json.Marshal([]any{plain.ID, typed.ID})
		if want := fmt.Sprintf(`[%d,"%[1]d"]`, plain.ID); err != nil || string(got) != want || plain.ID > maxSafe {
			s.Errorf("got %s (%v), want %s below 2^53", got, err, want)
		}

		ids, err := assigner.Open(ctx, sqlDB, assigner.WithNamespace("wide"))
		must(s.T, err)
		defer ids.Close()
		stopWide := s.deploy(s.typedGORM(ids))
		stopStrings()
		stopWide()
		s.isWhole()
		if largest := s.number("SELECT max(id) FROM users"); largest <= maxSafe {
			s.Errorf("the largest key is %d, want one of the default layout", largest)
		}
	})
}

func TestAuditAsksAtEachStepOnlyForTheScriptsThatAreLeft(t *testing.T) {
	type User struct {
		gorm.Model
		Name string `gorm:"default:nobody"` // new, so that SQLite rebuilds the table
	}
	each(t, testdb.Kinds, func(s *shop) {
		old, db := s.oldGORM(), s.gorm()
		must(s.T, db.Use(gormid.New(firntest.NewAutoIncrement(), gormid.WithIntegerKeys())))
		asksFor := func(want ...string) {
			s.Helper()
			findings, err := gormid.Audit(s.Context(), db, &User{})
			must(s.T, err)
			if !slices.EqualFunc(findings, want, func(f gormid.Finding, script string) bool { return f.Script == script }) {
				s.Errorf("Audit found %+v, want findings for the scripts %q", findings, want)
			}
		}
		isPostgres := s.database.Kind == testdb.Postgres
		if isPostgres {
			asksFor()
		} else {
			asksFor("after")
		}
		s.script("before")
		s.script("after")
		must(s.T, gormid.Migrator(db).AutoMigrate(&User{}))
		asksFor()
		s.isReady()
		if err := old("late"); (err == nil) != isPostgres {
			s.Errorf("an old writer's insert gave %v", err)
		}
	})
}

func TestAuditNamesANarrowFieldWhichAnOldReleaseWouldNarrowAgain(t *testing.T) {
	type User struct {
		ID       int64
		ParentID int64 `gorm:"size:32"`
		Parent   *User `gorm:"constraint:-"`
	}
	type Order struct{ ID int64 }
	each(t, both, func(s *shop) {
		must(s.T, s.gorm().AutoMigrate(&User{}, &Order{}))
		s.script("before")
		if s.finds("narrow") {
			s.Fatal("the first script left a narrow column")
		}
		must(s.T, s.gorm().AutoMigrate(&User{}))
		if !s.finds("narrow") {
			s.Error("the manual says that the old release narrows the column again")
		}

		ctx, db := s.Context(), s.gorm()
		must(s.T, db.Use(gormid.New(s.snowflakes(), gormid.WithIntegerKeys())))
		findings, err := gormid.Audit(ctx, db, &User{}, &Order{})
		must(s.T, err)
		if !slices.ContainsFunc(findings, func(f gormid.Finding) bool { return f.Kind == gormid.Narrow && f.Column == "parent_id" }) {
			s.Errorf("Audit found only %v", findings)
		}
	})
}

func TestGeneratedQueriesFillIntegerKeysAndStringIDs(t *testing.T) {
	each(t, both, func(s *shop) {
		type Order struct { // as gen writes it by default
			ID     int64  `gorm:"column:id;primaryKey;autoIncrement:true" json:"id"`
			UserID int64  `gorm:"column:user_id;not null" json:"user_id"`
			Item   string `gorm:"column:item;not null" json:"item"`
		}
		db := s.gorm()
		must(s.T, db.AutoMigrate(&Order{}))
		must(s.T, db.Use(gormid.New(s.snowflakes(), gormid.WithIntegerKeys())))
		integer := Order{Item: "integer"}
		must(s.T, db.Create(&integer).Error)

		orders := query.Use(db).Order
		typed := model.Order{UserID: sqltype.ID(integer.ID), Item: "typed"}
		must(s.T, orders.Create(&typed))
		found, err := orders.Where(orders.ID.In(typed.ID, typed.UserID), orders.UserID.Eq(typed.UserID)).Take()
		must(s.T, err)
		if integer.ID < 1e14 || typed.ID < 1e14 || *found != typed {
			s.Errorf("stored %v and %v, and found %v", integer, typed, found)
		}
	})
}
