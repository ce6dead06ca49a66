package gormid

import (
	"database/sql"
	"errors"
	"time"

	"github.com/google/uuid"
	"gorm.io/gorm"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

// models are migrated in this order, and emptied in the opposite one.
var models = []any{
	&Company{}, &User{}, &Profile{}, &Passport{}, &Post{}, &Tag{}, &Toy{}, &Team{}, &Member{},
	&Pointed{}, &Short{}, &Typed{}, &Embedded{}, &Bare{}, &Redefined{}, &Tenanted{}, &Pair{},
	&Plain{}, &Unsigned{}, &Modelled{}, &Narrow{}, &Serial{}, &Random{}, &Manual{}, &Order{}, &Invoice{},
	&Account{}, &Slot{}, &Hidden{}, &Note{}, &Shelf{}, &Owned{}, &Firn{}, &Texted{},
}

type Company struct {
	ID   sqltype.ID
	Name string `gorm:"size:50;unique"`
}

type User struct {
	ID        sqltype.ID
	Email     string `gorm:"size:50;uniqueIndex"`
	Name      string
	Age       int `gorm:"check:age >= 0"`
	DeletedAt gorm.DeletedAt
	CompanyID *sqltype.ID
	Company   *Company
	ManagerID *sqltype.ID
	Manager   *User
	Profile   *Profile
	Passport  *Passport
	Posts     []Post
	Toys      []*Toy `gorm:"polymorphic:Owner"`
	Teams     []Team `gorm:"many2many:members"`

	before, after func(*User, *gorm.DB) error
}

func (u *User) BeforeCreate(tx *gorm.DB) error {
	if u.before == nil {
		return nil
	}
	return u.before(u, tx)
}

func (u *User) AfterCreate(tx *gorm.DB) error {
	if u.after == nil {
		return nil
	}
	return u.after(u, tx)
}

var errHook = errors.New("the hook says no")

func refuse(*User, *gorm.DB) error { return errHook }

type Profile struct {
	ID     sqltype.ID
	UserID sqltype.ID
	User   *User
	Bio    string
}

// Passport shares its user's key.
type Passport struct {
	UserID  sqltype.ID `gorm:"primaryKey"`
	User    *User      `gorm:"belongsTo:User;foreignKey:UserID"`
	Country string
}

type Post struct {
	ID     sqltype.ID
	UserID *sqltype.ID
	Title  string
	Stars  int    `gorm:"check:stars >= 0"`
	Tags   []*Tag `gorm:"many2many:post_tags"`
}

type Tag struct {
	ID   sqltype.ID
	Name string `gorm:"size:50;uniqueIndex"`
}

type Toy struct {
	ID        sqltype.ID
	OwnerID   sqltype.ID
	OwnerType string
}

type Team struct {
	ID   sqltype.ID
	Name string
}

// Member is a join model with a key of its own.
type Member struct {
	ID     sqltype.ID
	UserID sqltype.ID `gorm:"uniqueIndex:membership"`
	TeamID sqltype.ID `gorm:"uniqueIndex:membership"`
}

type Pointed struct {
	ID   *sqltype.ID
	Name string `gorm:"size:50;unique"`
}

type Short struct {
	ID   sqltype.Base58ID
	Name string `gorm:"size:50;unique"`
}

type TypedID struct{ sqltype.ID }

type Typed struct {
	ID   TypedID
	Name string `gorm:"size:50;unique"`
}

type Base struct {
	CreatedAt time.Time
	ID        sqltype.ID
}

type Embedded struct {
	Name string `gorm:"size:50;unique"`
	*Base
}

type Bare struct {
	sqltype.ID
	Name string `gorm:"size:50;unique"`
}

type RedefinedID sqltype.ID

type Redefined struct {
	ID   RedefinedID `firn:"fill"`
	Name string      `gorm:"size:50;unique"`
}

type Tenanted struct {
	Tenant int        `gorm:"primaryKey;autoIncrement:false"`
	ID     sqltype.ID `gorm:"primaryKey"`
	Name   string     `gorm:"size:50;unique"`
}

type Pair struct {
	A sqltype.ID `gorm:"primaryKey"`
	B sqltype.ID `gorm:"primaryKey" firn:"fill"`
}

type Plain struct {
	ID   int64  `firn:"fill"`
	Name string `gorm:"size:50;unique"`
}

type Unsigned struct {
	ID   uint64 `firn:" Fill " gorm:"autoIncrement:false"`
	Name string `gorm:"size:50;unique"`
}

type Modelled struct {
	gorm.Model `firn:"fill"`
	Name       string `gorm:"size:50;unique"`
}

type Owned struct {
	ID   sqltype.Of[Owned]
	Name string `gorm:"size:50;unique"`
}

type Firn struct {
	gormid.Model
	Name string `gorm:"size:50;unique"`
}

type Texted struct {
	ID   string `gorm:"size:36" firn:"fill"`
	Name string `gorm:"size:50;unique"`
}

type Narrow struct {
	ID   int32 `firn:"fill"`
	Name string
}

type Serial struct {
	gorm.Model
	Name string
}

type Random struct {
	ID   uuid.UUID `gorm:"type:char(36)"`
	Name string
}

func (r *Random) BeforeCreate(*gorm.DB) error {
	r.ID = uuid.New()
	return nil
}

type Manual struct {
	ID   sqltype.ID `firn:"-"`
	Name string
}

type Order struct {
	ID     sqltype.ID
	Number int64  `firn:"source:orders"`
	Ref    string `gorm:"size:50;unique"`
	Total  int
}

// Invoice leaves its key to the database.
type Invoice struct {
	ID     uint
	Number sqltype.NullID `firn:"source: orders"`
	Ref    string         `gorm:"size:50;unique"`
}

type Account struct {
	ID    sqltype.ID
	Email sql.NullString `gorm:"size:50;unique"`
	Phone *string        `gorm:"size:50;unique"`
	Rank  int            `gorm:"default:(3+4)"`
	Age   int
}

type Slot struct {
	ID    sqltype.ID
	Owner sqltype.ID `gorm:"uniqueIndex:slot"`
	Day   time.Time  `gorm:"uniqueIndex:slot"`
	Code  []byte     `gorm:"uniqueIndex:slot;size:8"`
}

// Hidden has unique indexes on its code and its alias, which the model does not declare.
type Hidden struct {
	ID    sqltype.ID
	Code  string  `gorm:"size:50"`
	Alias *string `gorm:"size:50"`
	Notes []Note
}

type Note struct {
	ID       sqltype.ID
	HiddenID sqltype.ID
}

type Shelf struct {
	ID      sqltype.ID
	Hiddens []Hidden `gorm:"many2many:shelf_hiddens"`
}
