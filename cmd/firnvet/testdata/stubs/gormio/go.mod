module gorm.io

go 1.24
