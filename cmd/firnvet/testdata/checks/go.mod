module checks

go 1.24

require (
	entgo.io/ent v0.0.0
	example.com/other v0.0.0
	github.com/firnid/firn v0.0.0
	github.com/gin-gonic/gin v0.0.0
	gorm.io v0.0.0
	github.com/jinzhu/copier v0.0.0
	github.com/jinzhu/gorm v0.0.0
	gorm.io/gorm v0.0.0
)

replace (
	entgo.io/ent => ../stubs/ent
	example.com/other => ../stubs/other
	github.com/firnid/firn => ../stubs/firn
	github.com/gin-gonic/gin => ../stubs/gin
	gorm.io => ../stubs/gormio
	github.com/jinzhu/copier => ../stubs/copier
	github.com/jinzhu/gorm => ../stubs/gormv1
	gorm.io/gorm => ../stubs/gorm
)
