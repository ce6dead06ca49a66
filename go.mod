module github.com/firnid/firn

go 1.24

// Each version here is a floor for every application, so keep them at the oldest that work.
require (
	entgo.io/ent v0.13.1
	github.com/go-zookeeper/zk v1.0.3
	github.com/redis/go-redis/v9 v9.7.0
	gorm.io/gorm v1.25.10
)

require (
	github.com/cespare/xxhash/v2 v2.2.0 // indirect
	github.com/dgryski/go-rendezvous v0.0.0-20200823014737-9f7001d12a5f // indirect
	github.com/google/uuid v1.3.0 // indirect
	github.com/jinzhu/inflection v1.0.0 // indirect
	github.com/jinzhu/now v1.1.5 // indirect
)
