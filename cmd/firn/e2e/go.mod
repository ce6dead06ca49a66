// These tests are a module of their own, because "go install" allows cmd no replace.
// Its path is under integration, so that it can import the servers in integration/internal.
module github.com/firnid/firn/integration/command

go 1.26.0

require (
	github.com/firnid/firn v0.0.0
	github.com/firnid/firn/integration v0.0.0
	github.com/go-zookeeper/zk v1.0.4
	github.com/redis/go-redis/v9 v9.18.0
	github.com/sony/sonyflake v1.2.0
)

require (
	filippo.io/edwards25519 v1.1.0 // indirect
	github.com/cespare/xxhash/v2 v2.3.0 // indirect
	github.com/dgryski/go-rendezvous v0.0.0-20200823014737-9f7001d12a5f // indirect
	github.com/go-sql-driver/mysql v1.9.3 // indirect
	github.com/jackc/pgpassfile v1.0.0 // indirect
	github.com/jackc/pgservicefile v0.0.0-20240606120523-5a60cdf6a761 // indirect
	github.com/jackc/pgx/v5 v5.10.0 // indirect
	github.com/jackc/puddle/v2 v2.2.2 // indirect
	github.com/mattn/go-sqlite3 v1.14.46 // indirect
	go.uber.org/atomic v1.11.0 // indirect
	golang.org/x/sync v0.24.0 // indirect
	golang.org/x/text v0.43.0 // indirect
)

replace (
	github.com/firnid/firn => ../../..
	github.com/firnid/firn/examples => ../../../examples
	github.com/firnid/firn/integration => ../../../integration
)
