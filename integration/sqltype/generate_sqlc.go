//go:build sqlc

package sqltype

// sqlc takes minutes to compile, so only "go generate -tags sqlc" runs it.
//go:generate go run github.com/sqlc-dev/sqlc/cmd/sqlc@v1.31.1 generate -f testdata/sqlc/sqlc.yaml
