package gormid

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

// household returns a user with an association of every kind.
func household(name string) User {
	return User{
		Email:    name,
		Company:  &Company{Name: name},
		Manager:  &User{Email: name + "'s manager"},
		Profile:  &Profile{Bio: name},
		Passport: &Passport{Country: name},
		Posts:    []Post{{Title: name, Tags: []*Tag{{Name: name}, {Name: "go"}}}},
		Toys:     []*Toy{{}},
		Teams:    []Team{{Name: name}},
	}
}

func (e *env) household(u User) {
	e.Helper()
	e.users(u, *u.Manager)
	e.stored(u.ID, "users", "company_id = ? AND manager_id = ?", u.Company.ID, u.Manager.ID)
	e.stored(u.Company.ID, "companies", "name = ?", u.Email)
	e.stored(u.Profile.ID, "profiles", "user_id = ?", u.ID)
	e.selects(list(u.ID), "SELECT user_id FROM passports WHERE country = ?", u.Email)
	e.stored(u.Posts[0].ID, "posts", "user_id = ?", u.ID)
	e.stored(u.Toys[0].ID, "toys", "owner_id = ?", u.ID)
	e.stored(u.Teams[0].ID, "teams", "name = ?", u.Email)
	e.selects(list(u.Teams[0].ID), "SELECT team_id FROM members WHERE user_id = ? AND id > ?", u.ID, firstID)
	e.tagged(u.Posts[0])
}

// tagged checks a post's tags and its join rows.
func (e *env) tagged(p Post) {
	e.Helper()
	var ids []sqltype.ID
	for _, tag := range p.Tags {
		e.stored(tag.ID, "tags", "name = ?", tag.Name)
		ids = append(ids, tag.ID)
	}
	e.selects(ids, "SELECT tag_id FROM post_tags WHERE post_id = ?", p.ID)
}

var associationCases = table{
	"every kind of association": func(e *env) {
		one, many := household("a"), []User{household("b"), household("c")}
		e.ok(e.db.Create(&one))
		e.ok(e.db.Create(&many))
		for _, u := range append(many, one) {
			e.household(u)
		}
	},
	"associations that an update creates": func(e *env) {
		u := User{Email: "a"}
		e.ok(e.db.Create(&u))
		grown := household("a")
		grown.ID = u.ID
		e.ok(e.db.Save(&grown))
		e.ok(e.db.Save(&grown))
		e.household(grown)
	},
	"FullSaveAssociations": func(e *env) {
		full, u := e.db.Session(&gorm.Session{FullSaveAssociations: true}), household("a")
		e.ok(full.Create(&u))
		u.Posts[0].Title = "changed"
		u.Posts[0].Tags = append(u.Posts[0].Tags, &Tag{Name: "added"})
		e.ok(full.Save(&u))
		e.household(u)
		e.count("posts WHERE title = 'changed'", 1)
	},
	"Append and Replace": func(e *env) {
		u, post, company := User{Email: "a"}, Post{Title: "first"}, Company{Name: "a"}
		e.ok(e.db.Create(&u))
		e.ok(e.db.Create(&Tag{Name: "go"}))
		e.ok(e.db.Create(&Company{Name: "a"}))
		e.must(e.db.Model(&u).Association("Posts").Append(&post))
		e.must(e.db.Model(&u).Association("Company").Append(&company))
		e.stored(post.ID, "posts", "user_id = ?", u.ID)
		e.stored(u.ID, "users", "company_id = ?", company.ID)

		e.must(e.db.Model(&post).Association("Tags").Append(&Tag{Name: "sql"}, &Tag{Name: "go"}))
		e.tagged(post)
		e.must(e.db.Model(&post).Association("Tags").Replace([]Tag{{Name: "go"}, {Name: "new"}}))
		equal(e, "tags", len(post.Tags), 2)
		e.tagged(post)

		other := Post{Title: "second"}
		e.must(e.db.Model(&u).Association("Posts").Replace(&other))
		e.stored(other.ID, "posts", "user_id = ?", u.ID)
	},
	"two posts that each create one tag share it": func(e *env) {
		posts := []Post{{Tags: []*Tag{{Name: "go"}}}, {Tags: []*Tag{{Name: "go"}}}, {Tags: []*Tag{{Name: "sql"}, {Name: "go"}}}}
		e.ok(e.db.Create(posts[:2]))
		e.ok(e.db.Create(&posts[2]))
		for _, p := range posts {
			e.tagged(p)
		}
		e.count("tags", 2)
	},
	"a struct that two parents point at is stored once": func(e *env) {
		tag, company := &Tag{Name: "go"}, &Company{Name: "a"}
		users := []User{{Email: "a", Company: company, Posts: []Post{{Tags: []*Tag{tag}}}}, {Email: "b", Company: company, Posts: []Post{{Tags: []*Tag{tag}}}}}
		e.ok(e.db.Session(&gorm.Session{FullSaveAssociations: true}).Create(&users))
		e.selects(list(company.ID, company.ID), "SELECT company_id FROM users")
		e.tagged(users[0].Posts[0])
		e.tagged(users[1].Posts[0])
	},
	"copies of a preset key all move to the stored row": func(e *env) {
		e.ok(e.db.Create(&Tag{Name: "go"}))
		posts := []Post{{Tags: []*Tag{{ID: 7, Name: "go"}}}, {Tags: []*Tag{{ID: 7, Name: "go"}}}}
		e.ok(e.db.Create(&posts))
		e.tagged(posts[0])
		e.tagged(posts[1])
	},
	"a parent given by its key alone is kept": func(e *env) {
		e.ok(e.db.Create([]Company{{Name: "a"}, {Name: ""}}))
		u := User{Company: &Company{ID: firstID}}
		e.ok(e.db.Create(&u))
		e.selects(list(firstID), "SELECT company_id FROM users")
	},
	"a shared key comes from the parent": func(e *env) {
		p := Passport{User: &User{Email: "a"}}
		e.ok(e.db.Create(&p))
		e.users(*p.User)
		equal(e, "key", p.UserID, p.User.ID)
		e.failsWith(e.db.Create(&Passport{}), gorm.ErrPrimaryKeyRequired)
		e.selects(list(p.UserID), "SELECT user_id FROM passports")
	},
	"a foreign key that would spoil the ID is refused": func(e *env) {
		type Picture struct {
			ID                 sqltype.ID
			OwnerID, OwnerType string
		}
		type Pin struct {
			ID        int64
			OwnerID   int32
			OwnerType string
		}
		type Wall struct {
			ID        sqltype.ID
			CompanyID *uint32
			Company   *Company
			Pictures  []Picture `gorm:"polymorphic:Owner"`
			Pins      []Pin     `gorm:"polymorphic:Owner"`
		}
		e.table("walls", "id BIGINT PRIMARY KEY, company_id BIGINT")
		e.table("pictures", "id BIGINT PRIMARY KEY, owner_id TEXT, owner_type TEXT")
		e.table("pins", "id BIGINT PRIMARY KEY, owner_id BIGINT, owner_type TEXT")
		db := e.db.Session(&gorm.Session{SkipDefaultTransaction: true})
		for field, wall := range map[string]Wall{
			"Picture.OwnerID": {Pictures: []Picture{{}}},
			"Pin.OwnerID":     {Pins: []Pin{{ID: 1}}},
			"Wall.CompanyID":  {Company: &Company{Name: "a"}},
		} {
			e.fails(db.Create(&wall), field, "make it a sqltype.ID")
			equal(e, "key", wall.ID, 0)
			e.ok(db.Omit(clause.Associations).Create(&wall))
			e.fails(db.Save(&wall), field)
		}
		e.count("walls", 3)
		e.count("companies", 0)
	},
	"friends who point at each other, with children that share their keys": func(e *env) {
		type Detail struct {
			ID    sqltype.ID
			Stars int
		}
		type Person struct {
			ID      sqltype.ID
			Detail  *Detail   `gorm:"foreignKey:ID"`
			Friends []*Person `gorm:"many2many:friends"`
		}
		e.table("people", "id BIGINT PRIMARY KEY")
		e.table("details", "id BIGINT PRIMARY KEY, stars INT CHECK (stars >= 0)")
		e.table("friends", "person_id BIGINT, friend_id BIGINT, PRIMARY KEY (person_id, friend_id)")
		a, b := &Person{Detail: &Detail{}}, &Person{Detail: &Detail{Stars: -1}}
		a.Friends, b.Friends = []*Person{b}, []*Person{a}
		e.fails(e.db.Create(a))
		equal(e, "keys", a.ID+a.Detail.ID+b.ID+b.Detail.ID, 0)
		b.Detail.Stars = 0
		e.ok(e.db.Create(a))
		for _, query := range []string{"id FROM people", "id FROM details", "friend_id FROM friends"} {
			e.selects(list(a.ID, b.ID), "SELECT "+query)
		}
	},
	"a cycle": func(e *env) {
		u := User{Email: "a"}
		u.Profile = &Profile{User: &u}
		e.ok(e.db.Create(&u))
		e.users(u)
		e.stored(u.Profile.ID, "profiles", "user_id = ?", u.ID)
	},
	"associations that are left out get no keys": func(e *env) {
		a, b := household("a"), household("b")
		e.ok(e.db.Omit(clause.Associations).Create(&a))
		equal(e, "key", a.ID, firstID)
		e.ok(e.db.Select("Email", "Posts.UserID", "Posts").Omit("Posts.Tags").Create(&b))
		equal(e, "key after a Create that needed no more", b.ID, firstID+1)
		equal(e, "keys", a.Company.ID+a.Posts[0].ID+b.Profile.ID+b.Posts[0].Tags[0].ID, 0)
		e.stored(b.Posts[0].ID, "posts", "user_id = ?", b.ID)
	},
}
