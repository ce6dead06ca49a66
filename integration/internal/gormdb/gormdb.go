// Package gormdb connects GORM to a test database.
package gormdb

import (
	"gorm.io/driver/mysql"
	"gorm.io/driver/postgres"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/firnid/firn/integration/internal/testdb"
)

// Dialector returns GORM's driver for an open pool.
func Dialector(kind testdb.Kind, pool gorm.ConnPool) gorm.Dialector {
	switch kind {
	case testdb.SQLite:
		return sqlite.New(sqlite.Config{Conn: pool})
	case testdb.Postgres:
		return postgres.New(postgres.Config{Conn: pool})
	default:
		return mysql.New(mysql.Config{Conn: pool})
	}
}
