// The integration module's go.mod for .ci/oldest: test dependencies that build on Go 1.24,
// and raise none of the library's own.
module github.com/firnid/firn/integration

go 1.24.0

require (
	github.com/DATA-DOG/go-sqlmock v1.5.2
	github.com/firnid/firn v0.0.0
	github.com/firnid/firn/entid/extension v0.0.0
	github.com/go-sql-driver/mysql v1.9.3
	github.com/jackc/pgx/v5 v5.8.0
	github.com/lib/pq v1.12.3
	github.com/mattn/go-sqlite3 v1.14.46
	github.com/sony/sonyflake v1.2.0
	go.uber.org/goleak v1.3.0
	golang.org/x/tools v0.36.0
	gorm.io/driver/mysql v1.5.7
	gorm.io/driver/postgres v1.5.9
	gorm.io/driver/sqlite v1.5.6
	gorm.io/plugin/dbresolver v1.5.2
	modernc.org/sqlite v1.38.2
	pgregory.net/rapid v1.2.0
)

replace github.com/firnid/firn => ../

replace github.com/firnid/firn/entid/extension => ../entid/extension

tool entgo.io/ent/cmd/ent
