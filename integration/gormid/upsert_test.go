package gormid

import (
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"pgregory.net/rapid"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

var doNothing = clause.OnConflict{DoNothing: true}

func columns(names ...string) (columns []clause.Column) {
	for _, name := range names {
		columns = append(columns, clause.Column{Name: name})
	}
	return columns
}

func where(condition string) clause.Where {
	return clause.Where{Exprs: []clause.Expression{clause.Expr{SQL: condition}}}
}

// upserts lists the ways to upsert users on their email.
func (e *env) upserts() []clause.Expression {
	email, name := columns("email"), clause.AssignmentColumns([]string{"name"})
	all := []clause.Expression{
		doNothing,
		clause.OnConflict{Columns: email, DoNothing: true},
		clause.OnConflict{Columns: email, UpdateAll: true},
		clause.OnConflict{Columns: email, DoUpdates: name},
		clause.OnConflict{Columns: email, DoUpdates: name, Where: where("users.age > 100")},
	}
	switch {
	case e.Kind.IsMySQL():
		all = append(all, clause.Insert{Modifier: "ignore"}, clause.OnConflict{UpdateAll: true})
	case e.Kind == testdb.SQLite:
		all = append(all, clause.Insert{Modifier: "OR IGNORE"})
	}
	return all
}

var upsertCases = table{
	"each kind of upsert gives structs and children the stored key": func(e *env) {
		old := User{Email: "old"}
		e.ok(e.db.Create(&old))
		for i, upsert := range e.upserts() {
			users := []User{{Email: "old"}, {Email: fmt.Sprint("new", i)}, {Email: "old"}, {Email: "old", ID: 7}}
			for j := range users {
				users[j].Posts = []Post{{Title: fmt.Sprint(i, j)}}
			}
			e.ok(e.db.Clauses(upsert).Create(users[:2]))
			e.ok(e.db.Clauses(upsert).Create(&users[2]))
			e.ok(e.db.Clauses(upsert).Create(&users[3]))
			e.users(append(users, old)...)
			for _, u := range users {
				e.stored(u.Posts[0].ID, "posts", "user_id = ? AND title = ?", u.ID, u.Posts[0].Title)
			}
		}
	},
	"random batches agree with the table": func(e *env) {
		upserts, round := e.upserts(), 0
		rapid.Check(e.T, func(t *rapid.T) {
			round++
			for range 2 {
				upsert := rapid.SampledFrom(upserts).Draw(t, "upsert")
				emails := rapid.SliceOfN(rapid.IntRange(0, 5), 1, 5)
				if c, ok := upsert.(clause.OnConflict); ok && !c.DoNothing && e.Kind == testdb.Postgres {
					emails = rapid.SliceOfNDistinct(rapid.IntRange(0, 5), 1, 5, rapid.ID) // it refuses to update a row twice
				}
				var users []User
				for _, n := range emails.Draw(t, "emails") {
					users = append(users, User{Email: fmt.Sprint(round, "-", n)})
				}
				if err := e.db.Session(&gorm.Session{SkipDefaultTransaction: true}).Clauses(upsert).Create(&users).Error; err != nil {
					t.Fatal(err)
				}
				for _, u := range users {
					if got := e.column("SELECT id FROM users WHERE email = ?", u.Email); len(got) != 1 || got[0] != u.ID {
						t.Fatalf("%s has the key %d, and the table %v", u.Email, u.ID, got)
					}
				}
			}
		})
	},
	"maps in an upsert": func(e *env) {
		e.ok(e.db.Create([]Tag{{Name: "a"}, {Name: "b"}}))
		e.ok(e.db.Create(&Plain{Name: "a"}))
		tags, plains := []row{{"name": "b"}, {"Name": "c", "ID": nil}, {"name": "a", "id": "7"}}, []row{{"name": "a"}, {"name": "b"}}
		e.ok(e.db.Model(&Tag{}).Clauses(doNothing).Create(tags))
		e.ok(e.db.Model(&Plain{}).Clauses(doNothing).Create(plains))
		e.stored(tags[0]["id"].(sqltype.ID), "tags", "name = 'b'")
		e.stored(tags[1]["ID"].(sqltype.ID), "tags", "name = 'c'")
		e.stored(tags[2]["id"].(sqltype.ID), "tags", "name = 'a'")
		for _, r := range plains {
			e.stored(sqltype.ID(r["id"].(int64)), "plains", "name = ?", r["name"])
		}
	},
	"a preset key of another row gives way to the row that was written": func(e *env) {
		e.ok(e.db.Create([]User{{Email: "a"}, {Email: "b"}}))
		u := User{ID: firstID, Email: "b", Name: "written"}
		e.ok(e.db.Clauses(clause.OnConflict{Columns: columns("email"), DoUpdates: clause.AssignmentColumns([]string{"name"})}).Create(&u))
		e.stored(u.ID, "users", "name = 'written'")
	},
	"an upsert that rewrites the key": func(e *env) {
		e.ok(e.db.Create(&Tag{Name: "a"}))
		tag := Tag{Name: "a"}
		e.ok(e.db.Clauses(clause.OnConflict{Columns: columns("name"), DoUpdates: clause.AssignmentColumns([]string{"id"})}).Create(&tag))
		e.stored(tag.ID, "tags", "name = 'a'")
	},
	"a soft-deleted row is the stored row": func(e *env) {
		gone, again := User{Email: "a"}, User{Email: "a"}
		e.ok(e.db.Create(&gone))
		e.ok(e.db.Delete(&gone))
		e.ok(e.db.Clauses(doNothing).Create(&again))
		e.users(again)
	},
	"Returning puts no row's values in another's struct": func(e *env) {
		e.ok(e.db.Create(&User{Email: "old", Name: "old"}))
		for i, upsert := range e.upserts() {
			for j, returning := range []clause.Returning{{}, {Columns: columns("id")}, {Columns: columns("id", "email")}} {
				fresh := fmt.Sprint(i, j)
				values, old, young := []User{{Email: "old"}, {Email: "v" + fresh}, {Email: "w" + fresh}}, &User{Email: "old"}, &User{Email: "p" + fresh}
				whole, pointers := values, []*User{old, young}
				e.ok(e.db.Clauses(upsert, returning).Create(&values))
				e.ok(e.db.Clauses(upsert, returning).Create(&pointers))
				e.users(append(whole, *old, *young, *pointers[0])...)
				equal(e, "email", old.Email, "old")
			}
		}
	},
	"UpdateAll keeps a stored order number": func(e *env) {
		e.ok(e.db.Create([]Order{{Ref: "a"}, {Ref: "b"}}))
		chain := e.db.Clauses(clause.OnConflict{Columns: columns("ref"), UpdateAll: true})
		one, mixed := Order{Ref: "a", Total: 1}, []Order{{Ref: "a", Total: 2}, {Ref: "b", Number: 5}, {Ref: "c"}}
		e.ok(chain.Create(&one))
		equal(e, "order", one, Order{firstID, int64(firstNumber), "a", 1})
		e.ok(chain.Create(&mixed))
		equal(e, "kept", mixed[0], Order{firstID, int64(firstNumber), "a", 2})
		equal(e, "replaced on request", mixed[1], Order{firstID + 1, 5, "b", 0})
		for _, o := range mixed {
			e.stored(o.ID, "orders", "number = ? AND total = ?", o.Number, o.Total)
		}

		invoices := []Invoice{{Ref: "a"}, {Ref: "a"}, {Ref: "b"}}
		e.ok(e.db.Create(invoices[:1]))
		e.ok(e.db.Clauses(doNothing).Create(invoices[1:]))
		for _, invoice := range invoices {
			e.selects(list(invoice.Number.ID), "SELECT number FROM invoices WHERE ref = ?", invoice.Ref)
		}
	},
	"a table named with its schema or in the INSERT clause": func(e *env) {
		e.ok(e.db.Create(&Company{Name: "a"}))
		into := clause.Insert{Table: clause.Table{Name: "companies"}}
		for _, db := range []*gorm.DB{e.db.Table(e.schema() + ".companies"), e.db.Clauses(into)} {
			tag := Tag{Name: "a"}
			e.ok(db.Clauses(doNothing).Create(&tag))
			equal(e, "key", tag.ID, firstID)
		}
	},
	"a struct passed by value cannot take the stored key": func(e *env) {
		e.ok(e.db.Create(&Hidden{Code: "a"}))
		byCode := e.db.Clauses(clause.OnConflict{Columns: columns("code"), DoNothing: true}).Session(&gorm.Session{})
		e.ok(byCode.Create(Hidden{ID: firstID, Code: "a", Notes: []Note{{}}}))
		e.fails(byCode.Create(Hidden{ID: 7, Code: "a", Notes: []Note{{}}}), "pass Create a pointer")
		e.selects(list(firstID), "SELECT hidden_id FROM notes")
	},
	"OR REPLACE": func(e *env) {
		if e.Kind == testdb.SQLite {
			tags := []Tag{{Name: "a"}, {Name: "a"}}
			e.ok(e.db.Clauses(clause.Insert{Modifier: "OR REPLACE"}).Create(&tags))
			e.stored(tags[0].ID, "tags", "name = 'a'")
			e.stored(tags[1].ID, "tags", "name = 'a'")
		}
	},
	"an association that meets one row among new ones, in an auto-increment table": func(e *env) {
		type Label struct {
			ID   uint64 `firn:"fill"`
			Name string `gorm:"size:8;unique"`
		}
		type Crate struct {
			ID     sqltype.ID
			Labels []Label `gorm:"many2many:crate_labels"`
		}
		e.must(gormid.Migrator(e.db).AutoMigrate(&Crate{}))
		defer func() { e.must(e.db.Migrator().DropTable("crate_labels", &Crate{}, &Label{})) }()
		first, second := Crate{Labels: []Label{{Name: "a"}, {Name: "b"}}}, Crate{Labels: []Label{{Name: "a"}, {Name: "c"}}}
		if added := e.lookups(func() { e.ok(e.db.Create(&first)) }); e.Kind == testdb.MySQL {
			equal(e, "added queries", added, 0)
		}
		e.ok(e.db.Create(&second))
		equal(e, "key", second.Labels[0].ID, first.Labels[0].ID)
	},
	"the lookup does not scan the table": func(e *env) {
		if e.Kind != testdb.SQLite {
			return // the others choose a scan for a table this small
		}
		tags := make([]Tag, 100)
		for i := range tags {
			tags[i].Name = fmt.Sprint(i % 99)
		}
		e.ok(e.db.Clauses(clause.OnConflict{Columns: []clause.Column{{Name: "name"}}, DoNothing: true}).Create(tags))
		logged := e.log.all()
		lookup := logged[slices.IndexFunc(logged, func(s string) bool { return strings.HasPrefix(s, "SELECT firn_row") })]
		var plan []struct{ Detail string }
		e.ok(e.db.Raw("EXPLAIN QUERY PLAN " + strings.ReplaceAll(lookup, "?", "1")).Scan(&plan))
		if innermost := plan[len(plan)-1].Detail; !strings.HasPrefix(innermost, "SEARCH tags") {
			e.Errorf("the plan is %v", plan)
		}
	},
	"no query where every row is known to be stored": func(e *env) {
		equal(e, "added queries", e.lookups(func() {
			u, users := household("a"), newUsers(3)
			e.ok(e.db.Create(&u))
			e.ok(e.db.Clauses(doNothing).Create(&users))
			e.ok(e.db.Save(&users))
			e.ok(e.db.Save([]Order{{Ref: "a"}, {Ref: "b"}}))
		}), 0)
	},
	"a batch near the parameter limit takes a query for each 10,000 rows": func(e *env) {
		lookups := func(n int) int {
			tags := make([]Tag, n)
			for i := range tags {
				tags[i].Name = fmt.Sprint(n, "-", i/2)
			}
			count := e.lookups(func() { e.ok(e.db.Clauses(doNothing).Create(&tags)) })
			var ids []sqltype.ID
			for i := 0; i < n; i += 2 {
				equal(e, "key of the duplicate", tags[i+1].ID, tags[i].ID)
				ids = append(ids, tags[i].ID)
			}
			e.selects(ids, "SELECT id FROM tags WHERE name LIKE ?", fmt.Sprint(n, "-%"))
			return count
		}
		want := map[testdb.Kind]int{testdb.SQLite: 1, testdb.Postgres: 1, testdb.MySQL: 2}[e.Kind] // by key, and by name
		equal(e, "queries for 4 rows", lookups(4), want)
		if e.Kind == testdb.MySQL { // It reads all of the keys, and half of the names.
			want++
		}
		equal(e, "queries for 16,000 rows", lookups(16000), want)
	},
}
