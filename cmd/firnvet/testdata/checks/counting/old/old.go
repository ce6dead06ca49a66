// Package old has a model of GORM v1, which Firn does not fill.
package old

import "github.com/jinzhu/gorm"

type Folder struct{ gorm.Model }
