// Package gormid stands in for the real one.
package gormid

import (
	"github.com/firnid/firn/sqltype"
	"gorm.io/gorm"
)

type Model struct {
	ID sqltype.ID `gorm:"primarykey"`
}

type Option func()

func WithIntegerKeys() Option { return nil }

type Plugin struct{}

func New(...Option) *Plugin { return nil }

func Migrator(*gorm.DB) gorm.Migrator { return nil }

func Key(any) (sqltype.ID, error) { return 0, nil }

func WithoutTables(...string) Option { return nil }
