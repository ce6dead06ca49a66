package gormid

import (
	"context"
	"errors"
	"reflect"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

// untouched checks that no key or foreign key is left anywhere in a household.
func (e *env) untouched(u User) {
	e.Helper()
	got := list(u.ID, orZero(u.CompanyID), orZero(u.ManagerID), u.Company.ID, u.Manager.ID, u.Profile.ID, u.Profile.UserID, u.Passport.UserID,
		u.Posts[0].ID, orZero(u.Posts[0].UserID), u.Posts[0].Tags[0].ID, u.Posts[0].Tags[1].ID, u.Toys[0].ID, u.Toys[0].OwnerID, u.Teams[0].ID)
	if !reflect.DeepEqual(got, make([]sqltype.ID, len(got))) {
		e.Errorf("keys are left: %v", got)
	}
}

var failureCases = table{
	"Save after a failed Create cannot overwrite another row": func(e *env) {
		e.ok(e.db.Create(&User{Email: "a", Name: "owner"}))
		for _, db := range []*gorm.DB{e.db, e.db.Session(&gorm.Session{SkipDefaultTransaction: true}), e.open(e.pool, &gorm.Config{SkipDefaultTransaction: true}, e.ids)} {
			u := User{Email: "a", Name: "intruder"}
			e.fails(db.Create(&u))
			equal(e, "key", u.ID, 0)
			e.fails(db.Save(&u))
		}
		e.count("users WHERE name = 'owner'", 1)
	},
	"a failed batch keeps only its preset keys": func(e *env) {
		users, rows := []User{{Email: "a"}, {Email: "b", ID: 7}, {Email: "a"}}, []row{{"name": "a"}, {"name": "a"}}
		e.fails(e.db.Create(&users))
		e.fails(e.db.Model(&Tag{}).Create(rows))
		equal(e, "keys", [3]sqltype.ID{users[0].ID, users[1].ID, users[2].ID}, [3]sqltype.ID{0, 7, 0})
		equal(e, "entries", len(rows[0])+len(rows[1]), 2)
	},
	"a rollback at any point clears the associations and a retry works": func(e *env) {
		for name, spoil := range map[string]func(*User){
			"before hook": func(u *User) { u.before = refuse },
			"parent":      func(u *User) { u.Manager.Age = -1 },
			"row":         func(u *User) { u.Age = -1 },
			"child":       func(u *User) { u.Posts[0].Stars = -1 },
			"after hook":  func(u *User) { u.after = refuse },
		} {
			u := household(name)
			spoil(&u)
			e.fails(e.db.Create(&u))
			e.untouched(u)
			u.before, u.after, u.Manager.Age, u.Age, u.Posts[0].Stars = nil, nil, 0, 0, 0
			e.ok(e.db.Save(&u))
			e.household(u)
		}
	},
	"a rollback clears what hooks created": func(e *env) {
		var audit Tag
		u := User{
			before: func(u *User, _ *gorm.DB) error { u.Profile = &Profile{}; return nil },
			after:  func(_ *User, tx *gorm.DB) error { return errors.Join(tx.Create(&audit).Error, errHook) },
		}
		e.failsWith(e.db.Create(&u), errHook)
		equal(e, "keys", u.ID+u.Profile.ID+u.Profile.UserID+audit.ID, 0)
	},
	"a failed update clears its new associations": func(e *env) {
		u := User{Email: "a"}
		e.ok(e.db.Create(&u))
		u.Company, u.Posts = &Company{Name: "a"}, []Post{{Stars: -1}}
		e.fails(e.db.Save(&u))
		equal(e, "keys", u.Company.ID+orZero(u.CompanyID)+u.Posts[0].ID, 0)
		e.users(u)
	},
	"a rolled-back upsert leaves the keys as they were given": func(e *env) {
		e.ok(e.db.Create(&User{Email: "a"}))
		users := []User{{Email: "a"}, {Email: "b"}, {Email: "b", ID: 7, after: refuse}}
		e.failsWith(e.db.Clauses(doNothing).Create(&users), errHook)
		equal(e, "keys", [3]sqltype.ID{users[0].ID, users[1].ID, users[2].ID}, [3]sqltype.ID{0, 0, 7})
	},
	"a rollback by a callback clears the keys, those that Returning copied too": func(e *env) {
		e.must(e.db.Callback().Create().Before("gorm:after_create").Register("fail", func(db *gorm.DB) { _ = db.AddError(errHook) }))
		given := &Tag{Name: "a"}
		tags := []*Tag{given}
		e.failsWith(e.db.Clauses(clause.Returning{}).Create(&tags), errHook)
		equal(e, "keys", given.ID+tags[0].ID, 0)

		e.failsWith(e.db.Create(given), errHook)
		equal(e, "key without Returning", given.ID, 0)
		e.failsWith(e.db.Session(&gorm.Session{SkipDefaultTransaction: true}).Create(given), errHook)
		e.stored(given.ID, "tags", "name = 'a'")
	},
	"stored rows keep their keys when nothing rolls back": func(e *env) {
		u := household("a")
		u.after = refuse
		e.failsWith(e.db.Session(&gorm.Session{SkipDefaultTransaction: true}).Create(&u), errHook)
		e.household(u)

		partly := household("b")
		partly.Posts[0].Stars = -1
		e.fails(e.db.Session(&gorm.Session{SkipDefaultTransaction: true}).Create(&partly))
		e.users(partly)
		equal(e, "key of the failed child", partly.Posts[0].ID, 0)

		inside := User{Email: "c", after: refuse}
		e.must(e.db.Transaction(func(tx *gorm.DB) error {
			e.failsWith(tx.Create(&inside), errHook)
			return nil
		}))
		e.users(inside)
	},
	"a callback that fails after the commit takes no key": func(e *env) {
		db := e.withoutPlugin()
		e.must(db.Callback().Create().After("gorm:create").Register("late", func(db *gorm.DB) { _ = db.AddError(errHook) }))
		e.must(db.Use(e.db.Plugins["firn"]))
		tag := Tag{Name: "a"}
		e.failsWith(db.Create(&tag), errHook)
		e.stored(tag.ID, "tags", "name = 'a'")
	},
	"without IDs nothing is written": func(e *env) {
		errDown := errors.New("the store is down")
		down := e.open(e.pool, &gorm.Config{}, gated{e.ids, func(context.Context) error { return errDown }})
		u := household("a")
		e.failsWith(down.Create(&u), errDown)
		e.untouched(u)
		e.failsWith(down.Create(&Tag{}), errDown)
		e.failsWith(down.Create(make([]Tag, 2)), errDown)
		equal(e, "statements", len(e.log.all()), 0)
	},
}
