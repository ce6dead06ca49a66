// Package entid tests Firn's keys in a generated Ent client, on real databases.
package entid

//go:generate go run entc.go
