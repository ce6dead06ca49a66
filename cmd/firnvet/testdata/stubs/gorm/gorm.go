// Package gorm stands in for the real one.
package gorm

type Model struct {
	ID uint `gorm:"primarykey"`
}

type Migrator interface {
	AutoMigrate(...any) error
	CreateTable(...any) error
}

type DB struct{ RowsAffected int64 }

func (db *DB) Model(any) *DB                 { return db }
func (db *DB) Table(string) *DB              { return db }
func (db *DB) Where(any, ...any) *DB         { return db }
func (db *DB) Limit(int) *DB                 { return db }
func (db *DB) Create(any) *DB                { return db }
func (db *DB) First(any, ...any) *DB         { return db }
func (db *DB) Find(any, ...any) *DB          { return db }
func (db *DB) Delete(any, ...any) *DB        { return db }
func (db *DB) Scan(any) *DB                  { return db }
func (db *DB) Pluck(string, any) *DB         { return db }
func (db *DB) Update(string, any) *DB        { return db }
func (db *DB) Updates(any) *DB               { return db }
func (db *DB) Select(any, ...any) *DB        { return db }
func (db *DB) Joins(string, ...any) *DB      { return db }
func (db *DB) Raw(string, ...any) *DB        { return db }
func (db *DB) Exec(string, ...any) *DB       { return db }
func (db *DB) Migrator() Migrator            { return nil }
func (db *DB) Use(any) error                 { return nil }
func (db *DB) AutoMigrate(...any) error      { return nil }
func (db *DB) Order(any) *DB                 { return db }
func (db *DB) Last(any, ...any) *DB          { return db }
func (db *DB) Attrs(...any) *DB              { return db }
func (db *DB) Assign(...any) *DB             { return db }
func (db *DB) FirstOrCreate(any, ...any) *DB { return db }

type Association struct{}

func (db *DB) Association(string) *Association { return nil }
func (*Association) Delete(...any) error       { return nil }
