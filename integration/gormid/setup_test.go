//go:build go1.24

package gormid

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/DATA-DOG/go-sqlmock"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/plugin/dbresolver"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

var setupCases = table{
	"keys from a leased worker": func(e *env) {
		ids, err := assigner.Open(e.Context(), e.pool)
		e.must(err)
		db := e.open(e.pool, &gorm.Config{}, ids)
		users := []User{household("a"), household("b")}
		e.ok(db.Create(&users))
		e.must(ids.Close())
		e.failsWith(db.Create(&User{}), assigner.ErrClosed)

		var loaded []User
		e.ok(db.Preload("Posts.Tags").Preload(clause.Associations).Find(&loaded, list(users[0].ID, users[1].ID)))
		equal(e, "users", len(loaded), 2)
		for _, u := range loaded {
			e.selects(list(u.Posts[0].Tags[0].ID, u.Posts[0].Tags[1].ID), "SELECT id FROM tags WHERE name IN ('go', ?)", u.Email)
			equal(e, "worker", snowflake.Twitter().Decode(u.Profile.ID).Worker, snowflake.Twitter().Decode(users[0].ID).Worker)
		}
	},
	"the source is never asked while GORM's transaction holds a connection": func(e *env) {
		pool := e.Open(e.T)
		db := e.open(pool, &gorm.Config{}, gated{e.ids, func(context.Context) error {
			if pool.Stats().InUse > 0 {
				return errors.New("a source that needed the only connection would wait for ever")
			}
			return nil
		}})
		pool.SetMaxOpenConns(1)
		created, grown := household("a"), household("b")
		grown.ID = firstID + 500
		e.ok(db.Create(&created))
		e.ok(db.Create(&User{ID: grown.ID, Email: "b"}))
		e.ok(db.Save(&grown))
		e.must(db.Model(&grown.Posts[0]).Association("Tags").Append(&Tag{Name: "appended"}))
		e.household(created)
		e.household(grown)

		// A join table has a key that only its own model declares.
		type Role struct{ ID sqltype.ID }
		type AdminRole struct{ ID, AdminID, RoleID sqltype.ID }
		type Admin struct {
			ID    sqltype.ID
			Roles []Role `gorm:"many2many:admin_roles"`
		}
		e.table("admins", "id BIGINT PRIMARY KEY")
		e.migrate(db, &Role{}, &AdminRole{})
		e.ok(db.Create(&Admin{Roles: []Role{{}, {}}}))
		e.count("admin_roles", 2)
	},
	"dbresolver does not send the lookup to a replica": func(e *env) {
		emptyReplica := testdb.New(e.T, e.Kind).Open(e.T)
		db := e.open(e.pool, &gorm.Config{}, e.ids)
		e.must(db.Use(dbresolver.Register(dbresolver.Config{Replicas: []gorm.Dialector{e.dialector(emptyReplica)}})))
		e.fails(db.First(&User{}), "users")
		for i, db := range []*gorm.DB{db, db.Session(&gorm.Session{SkipDefaultTransaction: true})} {
			u := household(fmt.Sprint(i))
			again := User{Email: u.Email}
			e.ok(db.Create(&u))
			e.ok(db.Clauses(doNothing).Create(&again))
			e.household(u)
			e.users(again)
		}
	},
	"the first use of a model writes nothing that a raw query reads": func(e *env) {
		e.ok(e.db.Create(&Post{}))
		db := e.withoutPlugin()
		e.must(db.Use(e.db.Plugins["firn"]))
		stmt := gorm.Statement{DB: db}
		e.must(stmt.Parse(&Post{}))
		field := stmt.Schema.LookUpField("UserID")
		before := fmt.Sprintf("%p", field.Set)
		var wg sync.WaitGroup
		for _, query := range []*gorm.DB{db.Raw("SELECT * FROM posts"), db.Model(&Post{})} {
			wg.Add(1)
			go func() {
				defer wg.Done()
				query.Scan(&[]Post{})
			}()
		}
		wg.Wait()
		equal(e, "setter", fmt.Sprintf("%p", field.Set), before)
	},
	"concurrent first use of models, upserting the same rows": func(e *env) {
		pool := e.Open(e.T)
		if e.Kind == testdb.SQLite {
			pool.SetMaxOpenConns(1)
		}
		db, err := gorm.Open(e.dialector(pool), &gorm.Config{Logger: e.log})
		e.must(err)
		e.must(db.Use(e.db.Plugins["firn"]))
		e.ok(e.db.Create(&Tag{Name: "go"}))
		e.ok(e.db.Create(&User{ID: 1, Posts: []Post{{}}}))
		posts, tags := make([]Post, 8), make([]Tag, 8)
		var wg sync.WaitGroup
		for i := range posts {
			posts[i].Tags, tags[i].Name = []*Tag{{Name: "go"}}, "go"
			for _, create := range []func() *gorm.DB{
				func() *gorm.DB { return db.Create(&posts[i]) },
				func() *gorm.DB { return db.Preload("Posts").Joins("Manager").Find(&[]User{}) },
				func() *gorm.DB { return db.Clauses(doNothing).Create(&tags[i]) },
			} {
				wg.Add(1)
				go func() {
					defer wg.Done()
					if err := create().Error; err != nil {
						e.Error(err)
					}
				}()
			}
		}
		wg.Wait()
		for i := range posts {
			e.tagged(posts[i])
			equal(e, "key", tags[i].ID, firstID)
		}
	},
}

// mocked returns a PostgreSQL database that expects exactly what it is told to.
func mocked(t *testing.T) (*env, sqlmock.Sqlmock) {
	pool, mock, err := sqlmock.New()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := mock.ExpectationsWereMet(); err != nil {
			t.Error(err)
		}
	})
	return newEnv(t, testdb.Database{Kind: testdb.Postgres}, pool), mock
}

func TestPlainCreateMeetsMockExpectations(t *testing.T) {
	e, mock := mocked(t)
	mock.ExpectBegin()
	mock.ExpectExec(`INSERT INTO "tags"`).WithArgs(firstID, "a", firstID+1, "b").WillReturnResult(sqlmock.NewResult(0, 0))
	mock.ExpectCommit()
	tags := []Tag{{Name: "a"}, {Name: "b"}}
	e.ok(e.db.Create(&tags))
	equal(e, "key", tags[1].ID, firstID+1)
}

func TestFailedBeginOrCommitLeavesNoKey(t *testing.T) {
	e, mock := mocked(t)
	errLost := errors.New("connection lost")
	mock.ExpectBegin().WillReturnError(errLost)
	mock.ExpectBegin()
	mock.ExpectExec("INSERT").WillReturnResult(sqlmock.NewResult(0, 1))
	mock.ExpectCommit().WillReturnError(errLost)
	for range 2 {
		var tag Tag
		e.failsWith(e.db.Create(&tag), errLost)
		equal(e, "key", tag.ID, 0)
	}
}

func TestFailedLookupLeavesNoKey(t *testing.T) {
	e, mock := mocked(t)
	errLost := errors.New("connection lost")
	mock.ExpectExec("INSERT").WillReturnResult(sqlmock.NewResult(0, 0))
	mock.ExpectQuery("SELECT").WillReturnError(errLost)
	var tag Tag
	e.failsWith(e.db.Session(&gorm.Session{SkipDefaultTransaction: true}).Clauses(doNothing).Create(&tag), errLost)
	equal(e, "key", tag.ID, sqltype.ID(0))
}
