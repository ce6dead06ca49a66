// Package gormid stands in for the real one.
package gormid

import "github.com/firnid/firn/sqltype"

type Model struct {
	ID sqltype.ID `gorm:"primarykey"`
}

func WithIntegerKeys() {}

type Plugin struct{}

func New() *Plugin { return nil }

func Dialector(any) interface{ Name() string } { return nil }

func Key(any) (sqltype.ID, error) { return 0, nil }
