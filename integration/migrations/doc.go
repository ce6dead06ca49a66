// Package migrations follows the manual as a new user would: the README's install
// steps, and each migration with old and new writers running together.
package migrations

//go:generate go tool ent generate --target ../generated/oldent ./schema
//go:generate go run ./gen
