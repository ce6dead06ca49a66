package gormid

import (
	"time"

	"gorm.io/gorm"

	"github.com/firnid/firn/sqltype"
)

// Model is [gorm.Model] with a [sqltype.ID] for its key, which the plugin fills
// and JSON writes as a string. Embed it in your models.
type Model struct {
	ID        sqltype.ID `gorm:"primarykey"`
	CreatedAt time.Time
	UpdatedAt time.Time
	DeletedAt gorm.DeletedAt `gorm:"index"`
}
