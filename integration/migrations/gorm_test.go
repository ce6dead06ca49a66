package migrations

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/gormid"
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
func (s *shop) onModel(db *gorm.DB) writer {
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
	must(s.T, db.AutoMigrate(&User{}, &Order{}))
	return func(name string) error {
		return db.Create(&User{Name: name, Orders: []Order{{Item: name}, {Item: name}}}).Error
	}
}

func (s *shop) oldGORM() writer { return s.onModel(s.gorm()) }

func (s *shop) newGORM(ids sqltype.Source) writer {
	db := s.gorm()
	err := db.Use(gormid.New(ids, gormid.WithIntegerKeys()))
	must(s.T, err)
	return s.onModel(db)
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
	must(s.T, db.AutoMigrate(&User{}, &Order{}))
	return func(name string) error {
		return db.Create(&User{Name: name, Orders: []Order{{Item: name}, {Item: name}}}).Error
	}
}

func TestGORMKeysBecomeStringsOnlyWithTheirType(t *testing.T) {
	each(t, both, func(s *shop) {
		stopFirst := s.leaveAutoIncrement(s.oldGORM(), func() writer { return s.typedGORM(s.bridge()) })
		if largest := s.number("SELECT max(id) FROM users"); largest > maxSafe {
			s.Errorf("an old release could have sent %d as a number", largest)
		}
		stopSecond := s.deploy(s.typedGORM(s.snowflakes()))
		stopFirst()
		stopSecond()
		s.isWhole()

		var typed User
		var plain gorm.Model
		db := s.gorm()
		must(s.T, db.Last(&typed).Error)
		must(s.T, db.Table("users").Last(&plain).Error)
		got, err := json.Marshal([]any{plain.ID, typed.ID})
		if want := fmt.Sprintf(`[%d,"%[1]d"]`, plain.ID); err != nil || string(got) != want {
			s.Errorf("got %s (%v), want %s", got, err, want)
		}
	})
}

func TestANewForeignKeyNeedsGORMModelsUnsignedKeyDeclared(t *testing.T) {
	each(t, []testdb.Kind{testdb.MySQL}, func(s *shop) {
		s.oldGORM()
		db := s.gorm()
		type Note struct {
			ID, UserID sqltype.ID
			User       User
		}
		if err := db.AutoMigrate(&Note{}); err == nil || !strings.Contains(err.Error(), "incompatible") {
			s.Errorf("got %v, want incompatible columns", err)
		}

		type User struct {
			ID sqltype.ID `gorm:"type:bigint unsigned"`
		}
		type Review struct {
			ID, UserID sqltype.ID
			User       User
		}
		must(s.T, db.Use(gormid.New(s.snowflakes())))
		must(s.T, db.AutoMigrate(&Review{}))
		var review Review
		must(s.T, db.Create(&review.User).Error)
		must(s.T, db.Create(&review).Error)
		if review.UserID <= maxSafe {
			s.Errorf("the user's key is %d, want a snowflake", review.UserID)
		}
	})
}

func TestCheckWarnsOfRoundingOnlyWhereKeysWillOutgrowJavaScript(t *testing.T) {
	each(t, both, func(s *shop) {
		must(s.T, s.oldGORM()("first"))
		warns := func(flags ...string) bool {
			return strings.Contains(s.firn(append([]string{"check", "--json"}, flags...)...), "JavaScript rounds")
		}
		if !warns() || warns("--layout", "javascript-safe") {
			s.Error("want a warning for the default layout alone")
		}
	})
}
