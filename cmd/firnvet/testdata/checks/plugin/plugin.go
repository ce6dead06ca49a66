package plugin // want package:"flows"

import (
	"example.com/other/sessions"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
	"github.com/gin-gonic/gin"
	"gorm.io/gorm"
)

func open(db *gorm.DB) {
	db.Use(gormid.New())
	db.AutoMigrate(&Category{}, &Post{})
}

type Category struct {
	gormid.Model
	Path string
}

type Post struct {
	gormid.Model
	Title string
}

type Log struct{ gorm.Model }

func (*Post) TableName() string { return "blog" }

func (c *Category) BeforeCreate(*gorm.DB) {
	c.Path = c.ID.String() // want `a new row's key is still zero in BeforeCreate: get it with gormid.Key`
}

func (c *Category) BeforeSave(*gorm.DB) {
	if c.ID != 0 {
		c.Path = c.ID.String()
	}
}

func (p *Post) BeforeCreate(tx *gorm.DB) {
	gormid.Key(tx)
	p.Title = p.ID.String()
}

func (p *Post) BeforeSave(tx *gorm.DB) { tx.Where("title = ? AND id <> ?", p.Title, p.ID) }

func insert(db *gorm.DB, id sqltype.ID) {
	db.Exec("INSERT INTO categories (path) VALUES (?)", "") // want `Firn does not fill the key of categories`
	db.Table("blog").Create(&struct{ Title string }{})      // want `Firn does not fill the key of blog`
	db.Table("blog").Create(map[string]any{"title": ""})    // want `name the table's model in gormid.WithModels`

	db.Exec("insert into `categories`(path, `id`) values (?, ?)", "", id)
	db.Exec("INSERT INTO logs (text) VALUES ('')")
	db.Table("blog").Create(&Post{})
	db.Table("blog").Create(map[string]any{"title": "", "id": id})
	db.Table("blog").Model(&Post{}).Create(map[string]any{"title": ""})
}

func scan(db *gorm.DB) {
	var id sqltype.ID
	_ = db.Raw("").Scan(&id).RowsAffected // want `RowsAffected stays 0`
	result := db.Raw("").Scan(&id)        // want `RowsAffected stays 0`
	_ = result.RowsAffected
	db.Raw("").Scan(&id)

	var rows []struct {
		Title string
		*Category
	}
	db.Joins("LEFT JOIN categories").Scan(&rows) // want `Scan gives an embedded pointer`
	db.Joins("LEFT JOIN categories").Find(&rows)
}

func maps(c *gin.Context, db *gorm.DB) {
	var rows, totals, unsent []map[string]any
	db.Table("blog").Find(&rows) // want `a row that GORM reads into a map puts an ID in JSON`
	db.Raw("SELECT title, count(*) FROM blog WHERE id > 0").Scan(&totals)
	db.Table("blog").Find(&unsent)
	db.Model(&Post{}).Find(&totals)
	db.Model(&Post{}).Scan(&rows) // want `a row that GORM reads into a map`
	var ids []int64
	db.Model(&Post{}).Select("id").Find(&ids)
	c.JSON(200, gin.H{"rows": rows, "totals": totals})
	c.JSON(200, ids) // want `ids puts an ID in JSON`
}

type Book struct {
	gormid.Model
	Price    float64
	PostID   *sqltype.ID
	Post     *Post
	ShelfID  sqltype.NullID
	Category *Category `gorm:"foreignKey:ShelfID"`
}

func unlink(db *gorm.DB, b *Book) {
	db.Model(b).Association("Post").Delete(b.Post) // want `GORM leaves PostID set in the struct`
	db.Model(b).Association("Category").Delete(b.Category)
}

func unlinkAndClear(db *gorm.DB, b *Book) {
	db.Model(b).Association("Post").Delete(b.Post)
	b.PostID = nil
}

func attrs(c *gin.Context, db *gorm.DB, b *Book, f float64, own map[string]any) {
	var body map[string]any
	c.ShouldBindJSON(&body)
	db.Attrs(body).FirstOrCreate(b)                                    // want `body can put a float in PostID`
	db.Assign("post_id", body["post"]).FirstOrCreate(b)                // want `can put a float in PostID`
	db.Attrs(map[string]any{"price": f, "PostID": f}).FirstOrCreate(b) // want `f can put a float in PostID`

	db.Attrs(own).Assign("price", body["price"]).Assign(Book{}).FirstOrCreate(b)
}

func session(s *sessions.Session, p Post) {
	s.Values["post"] = p.ID           // want `gob refuses an ID in a session`
	s.Set("post", p.ID)               // want `gob refuses an ID in a session`
	_ = s.Values["post"].(sqltype.ID) // want `an older session holds an integer`
	s.Values["post"] = int(p.ID)
}
