// Package mysql stands in for the real one.
package mysql

type Migrator struct{}

func (Migrator) HasTable(any) bool { return false }
