package gormid

import (
	"gorm.io/gorm"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

type Credential struct {
	gorm.Model
	Password string
}

func (l *Credential) BeforeSave(*gorm.DB) error {
	if l.ID == 0 {
		l.Password = "hash of " + l.Password
	}
	return nil
}

type Folder struct {
	ID    sqltype.ID
	Files []File
}

type File struct {
	ID       sqltype.ID
	FolderID *sqltype.ID
	Name     string
}

// BeforeCreate keeps a backup.
func (f *File) BeforeCreate(tx *gorm.DB) error {
	if f.Name != "original" {
		return nil
	}
	backup := *f
	backup.Name = "backup"
	return tx.Create(&backup).Error
}

func nameAfterKey(u *User, tx *gorm.DB) error {
	id, err := gormid.Key(tx)
	u.Name = id.String() + " " + u.ID.String()
	return err
}

type asksAfterCreate struct{}

func (asksAfterCreate) AfterCreate(tx *gorm.DB) error {
	_, err := gormid.Key(tx)
	return err
}

var hookCases = table{
	"hooks see a zero key, and may set or clear it": func(e *env) {
		seen := firstID
		users := []User{
			{Email: "sees", before: func(u *User, _ *gorm.DB) error { seen = u.ID; return nil }},
			{Email: "sets", before: func(u *User, _ *gorm.DB) error { u.ID = firstID + 500; return nil }},
			{Email: "clears", ID: 7, before: func(u *User, _ *gorm.DB) error { u.ID = 0; return nil }},
		}
		e.ok(e.db.Create(&users))
		e.users(users...)
		equal(e, "seen", seen, 0)
		equal(e, "set", users[1].ID, firstID+500)
	},
	"a hook tells a new row by its key": func(e *env) {
		db, login := e.withIntegerKeys(), Credential{Password: "secret"}
		e.migrate(db, &Credential{})
		e.ok(db.Save(&login))
		e.ok(db.Save(&login))
		e.stored(sqltype.ID(login.ID), "credentials", "password = 'hash of secret'")
	},
	"a hook saves a copy of its row": func(e *env) {
		e.migrate(e.db, &Folder{}, &File{})
		alone, folder := File{Name: "original"}, Folder{Files: []File{{Name: "original"}}}
		e.ok(e.db.Create(&alone))
		e.ok(e.db.Create(&folder))
		e.selects(list(alone.ID, folder.Files[0].ID), "SELECT id FROM files WHERE name = 'original'")
		e.count("files WHERE name = 'backup'", 2)
	},
	"a hook asks for its row's key": func(e *env) {
		one := User{Email: "one", before: nameAfterKey, Manager: &User{Email: "manager", before: nameAfterKey}}
		many := []User{{Email: "a"}, {Email: "b", before: nameAfterKey}, {Email: "c", ID: firstID + 500, before: nameAfterKey}}
		omitted := User{Email: "omitted", before: nameAfterKey}
		e.ok(e.db.Create(&one))
		e.ok(e.db.Create(&many))
		e.ok(e.db.Omit("ID").Create(&omitted))
		for _, u := range []User{one, *one.Manager, many[1], many[2], omitted} {
			e.stored(u.ID, "users", "name = ?", u.ID.String()+" "+u.ID.String())
		}
		e.users(many...)

		duplicate := User{Email: "one", before: nameAfterKey}
		e.fails(e.db.Create(&duplicate))
		equal(e, "key after a failure", duplicate.ID, 0)
	},
	"Key gives no key that the row does not get": func(e *env) {
		omitted := User{ID: 7, Email: "omitted", before: nameAfterKey}
		e.ok(e.db.Omit("ID").Create(&omitted))
		e.stored(omitted.ID, "users", "name = ?", omitted.ID.String()+" "+omitted.ID.String())

		type Badge struct {
			ID   sqltype.ID
			Code string
			asksAfterCreate
		}
		e.table("badges", "id BIGINT PRIMARY KEY, code VARCHAR(10) UNIQUE")
		badges := make([]Badge, 2)
		e.ok(e.db.Clauses(doNothing).Create(&badges))
		if skipped := badges[1].ID; skipped != 0 { // MariaDB reports the row that it met
			e.selects(list(skipped), "SELECT id FROM badges")
		}
	},
	"After hooks see the stored key": func(e *env) {
		var seen sqltype.ID
		e.ok(e.db.Create(&User{Email: "a"}))
		e.ok(e.db.Clauses(doNothing).Create(&User{Email: "a", after: func(u *User, _ *gorm.DB) error { seen = u.ID; return nil }}))
		equal(e, "seen", seen, firstID)
	},
}
