package keys // want package:"flows"

import "gorm.io/gorm"

type User struct {
	gorm.Model // want `the key of gorm.Model is a number in JSON.*: embed gormid.Model`
}

type Role struct {
	Code int `gorm:"primary_key"` // want `the key Role.Code is a number in JSON`
}

type Tag struct {
	ID uint32 `json:"-"` // want `the key Tag.ID has type uint32, which is too small`
}

type (
	Quoted struct {
		ID int64 `gorm:"primaryKey" json:"id,string"`
	}
	Skipped struct {
		ID int `gorm:"primaryKey" firn:"-"`
	}
	Profile struct {
		ID uint `gorm:"primaryKey" firn:"-"` // want `the key Profile.ID`
	}
	Pair struct {
		Left, Right int `gorm:"primaryKey"`
	}
	NoModel struct {
		ID int `json:"id"`
	}
)

func use(db *gorm.DB, u User, q Quoted, s Skipped) {
	db.Create(&[]*Tag{})
	db.First(&u)
	u.ID++ // want `users: u.ID\+\+ calculates`
	_ = Profile{ID: u.ID}
	_ = float64(u.ID) // want `the ID u.ID is converted to float64`
	_ = int32(q.ID)   // want `the ID q.ID is converted to int32`
	_ = int32(s.ID)
}
