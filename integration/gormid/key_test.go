package gormid

import (
	"fmt"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/sqltype"
)

// lifeOfAKey takes a model with a unique name through a batch, upserts and a failure.
func lifeOfAKey[T any](table string, named func(string) T, key func(T) sqltype.ID) func(*env) {
	return func(e *env) {
		check := func(rows []T, names ...string) {
			e.Helper()
			for i, name := range names {
				e.stored(key(rows[i]), table, "name = ?", name)
			}
		}
		rows := []T{named("a"), named("b")}
		e.ok(e.db.Create(&rows))
		check(rows, "a", "b")

		never := clause.OnConflict{Columns: columns("name"), DoUpdates: clause.AssignmentColumns([]string{"name"}), Where: where("1 = 0")}
		for i, conflict := range []clause.OnConflict{doNothing, never, {Columns: columns("name"), UpdateAll: true}} {
			fresh := fmt.Sprint("new", i)
			rows = []T{named("b"), named(fresh), named("a")}
			e.ok(e.db.Clauses(conflict).Create(&rows))
			check(rows, "b", fresh, "a")
		}

		duplicate := named("a")
		e.fails(e.db.Create(&duplicate))
		equal(e, "key after a failure", key(duplicate), 0)
	}
}

func orZero(id *sqltype.ID) sqltype.ID {
	if id == nil {
		return 0
	}
	return *id
}

var sharedZero sqltype.ID

var keyCases = table{
	"ID key":      lifeOfAKey("tags", func(s string) Tag { return Tag{Name: s} }, func(r Tag) sqltype.ID { return r.ID }),
	"pointer key": lifeOfAKey("pointeds", func(s string) Pointed { return Pointed{Name: s} }, func(r Pointed) sqltype.ID { return orZero(r.ID) }),
	"keys that point at one zero": lifeOfAKey("pointeds", func(s string) Pointed { return Pointed{&sharedZero, s} },
		func(r Pointed) sqltype.ID { return orZero(r.ID) }),
	"Base58 key":       lifeOfAKey("shorts", func(s string) Short { return Short{Name: s} }, func(r Short) sqltype.ID { return sqltype.ID(r.ID) }),
	"typed key":        lifeOfAKey("typeds", func(s string) Typed { return Typed{Name: s} }, func(r Typed) sqltype.ID { return r.ID.ID }),
	"embedded base":    lifeOfAKey("embeddeds", func(s string) Embedded { return Embedded{Name: s} }, func(r Embedded) sqltype.ID { return r.ID }),
	"embedded ID":      lifeOfAKey("bares", func(s string) Bare { return Bare{Name: s} }, func(r Bare) sqltype.ID { return r.ID }),
	"redefined key":    lifeOfAKey("redefineds", func(s string) Redefined { return Redefined{Name: s} }, func(r Redefined) sqltype.ID { return sqltype.ID(r.ID) }),
	"composite key":    lifeOfAKey("tenanteds", func(s string) Tenanted { return Tenanted{Name: s} }, func(r Tenanted) sqltype.ID { return r.ID }),
	"int64 key":        lifeOfAKey("plains", func(s string) Plain { return Plain{Name: s} }, func(r Plain) sqltype.ID { return sqltype.ID(r.ID) }),
	"uint64 key":       lifeOfAKey("unsigneds", func(s string) Unsigned { return Unsigned{Name: s} }, func(r Unsigned) sqltype.ID { return sqltype.ID(r.ID) }),
	"Of key":           lifeOfAKey("owneds", func(s string) Owned { return Owned{Name: s} }, func(r Owned) sqltype.ID { return r.ID.ID() }),
	"gormid.Model key": lifeOfAKey("firns", func(s string) Firn { return Firn{Name: s} }, func(r Firn) sqltype.ID { return r.ID }),
	"string key": lifeOfAKey("texteds", func(s string) Texted { return Texted{Name: s} }, func(r Texted) sqltype.ID {
		id, _ := sqltype.Parse(r.ID)
		return id
	}),
	"gorm.Model key": lifeOfAKey("modelleds", func(s string) Modelled { return Modelled{Name: s} }, func(r Modelled) sqltype.ID { return sqltype.ID(r.ID) }),

	"AutoMigrate makes a plain BIGINT": func(e *env) {
		for _, model := range []any{&Tag{}, &Pointed{}, &Short{}, &Typed{}, "post_tags"} {
			types, err := e.db.Migrator().ColumnTypes(model)
			e.must(err)
			counts, _ := types[0].AutoIncrement()
			if name := strings.ToLower(types[0].DatabaseTypeName()); counts || name != "bigint" && name != "int8" {
				e.Errorf("%T: the key is a %s, auto-increment %t", model, name, counts)
			}
		}
	},
	"only the tagged part of a key with no ID field is filled": func(e *env) {
		p := Pair{}
		e.ok(e.db.Create(&p))
		equal(e, "pair", p, Pair{0, firstID})
		e.selects(list(p.B), "SELECT b FROM pairs WHERE a = 0")
	},
	"other models are left alone": func(e *env) {
		serial, random := Serial{Name: "a"}, Random{Name: "a"}
		e.ok(e.db.Table("serials").Create(row{"name": "first"})) // SQLite's columns are read once
		equal(e, "added queries", e.lookups(func() {
			e.ok(e.db.Clauses(doNothing).Create(&serial))
			e.ok(e.db.Clauses(doNothing).Create(&random))
			e.ok(e.db.Table("serials").Create(row{"name": "no model"}))
		}), 0)
		e.selects(list(sqltype.ID(serial.ID)), "SELECT id FROM serials WHERE name = 'a' AND id < 1000")
		e.ok(e.db.First(&Random{}, "id = ?", random.ID))
		next, _ := e.ids.Next(e.Context())
		equal(e, "next ID", next, firstID)
	},
	"one option fills every integer key, but for those that opt out": func(e *env) {
		type OptedOut struct {
			gorm.Model `firn:"-"`
		}
		type Generated struct {
			ID   int64 `gorm:"primaryKey;autoIncrement:true"`
			Name string
		}
		type Rule struct {
			ID   uint `gorm:"primaryKey;autoIncrement"`
			Name string
		}
		type Mapped struct {
			ID sqltype.ID `gorm:"primaryKey;autoIncrement:true"`
		}
		db := e.withIntegerKeys(gormid.WithoutTables(" rules\r\n", "`"+e.schema()+"`.`serials`"))
		e.migrate(db, &OptedOut{}, &Generated{}, &Rule{}, &Mapped{})
		out, generated, rule, mapped, moved := OptedOut{}, Generated{Name: "a"}, Rule{}, Mapped{}, Rule{Name: "b"}
		for _, row := range []any{&out, &generated, &rule, &mapped, &Random{}} {
			e.ok(db.Create(row))
		}
		e.ok(db.Table("generateds").Create(&moved))
		e.ok(db.Table("serials").Create(&Generated{}))
		equal(e, "keys from the database", [2]uint{out.ID, rule.ID}, [2]uint{1, 1})
		e.count("serials WHERE id < 1000", 1)
		e.stored(sqltype.ID(generated.ID), "generateds", "name = 'a'")
		e.stored(sqltype.ID(moved.ID), "generateds", "name = 'b'")
		e.stored(mapped.ID, "mappeds", "1 = 1")
	},
	"a string key is filled, beside old keys that are no IDs": func(e *env) {
		old := []Texted{{"0a1b", "uuid"}, {"007", "padded"}}
		e.ok(e.db.Create(&old))
		rows := []Texted{{Name: "uuid"}, {Name: "a"}, {Name: "padded"}, {Name: "b"}, {Name: "c"}}
		e.ok(e.db.Clauses(doNothing).Create(&rows))
		equal(e, "old keys", rows[0].ID+" "+rows[2].ID, "0a1b 007")
		equal(e, "deleted", e.db.Delete(&rows[3]).RowsAffected, 1)
		e.count("texteds", 4)
	},
	"an ID in a text column is right or refused": func(e *env) {
		type Legacy struct {
			ID   sqltype.ID `gorm:"type:varchar(32)"`
			Name string
		}
		e.table("legacies", "id VARCHAR(32) PRIMARY KEY, name TEXT")
		for i := range sqltype.ID(3) {
			e.ok(e.db.Exec("INSERT INTO legacies (id) VALUES (?)", (firstID + 500 + i).String()))
		}
		result := e.db.Delete(&Legacy{ID: firstID + 501})
		if e.Kind.IsMySQL() {
			for _, result := range []*gorm.DB{result, e.db.Create(&Legacy{}), e.db.First(&Legacy{}, firstID), {Error: gormid.Migrator(e.db).AutoMigrate(&Legacy{})}} {
				e.fails(result, "Legacy.ID", "varchar(32)", "BIGINT")
			}
			e.finds(e.db, []any{&Legacy{}}, "text legacies.id")
		}
		if result.Error != nil {
			e.count("legacies", 3)
		} else {
			e.selects(list(firstID+500, firstID+502), "SELECT id FROM legacies")
		}
	},
	"a zero key that GORM would store is refused until a tag says what it means": func(e *env) {
		type Unclear struct {
			Code int64 `gorm:"primaryKey;autoIncrement:false"`
		}
		type Natural struct {
			Code int64 `gorm:"primaryKey;autoIncrement:false" firn:"-"`
		}
		db := e.withIntegerKeys().Table("unclears").Clauses(doNothing).Session(&gorm.Session{})
		e.table("unclears", "code BIGINT PRIMARY KEY")
		e.fails(db.Create([]Unclear{{0}, {1}}), "Unclear.Code", `firn:"-"`, `firn:"fill"`)
		e.ok(db.Create(&Unclear{2}))
		for range 2 {
			e.ok(db.Create([]Natural{{0}, {1}}))
		}
		e.selects(list(0, 1, 2), "SELECT code FROM unclears")
	},
	"a source that numbers each table sees every key": func(e *env) {
		db := e.open(e.pool, &gorm.Config{}, firntest.NewAutoIncrement())
		u, tags, late := User{Posts: []Post{{}, {}}}, []Tag{{Name: "a"}, {ID: 7, Name: "b"}, {Name: "c"}}, row{"name": "e"}
		for _, dest := range []any{&u, tags, &Tag{ID: 20, Name: "d"}} {
			e.ok(db.Create(dest))
		}
		e.ok(db.Model(&Tag{}).Create(late))
		equal(e, "keys", fmt.Sprint(u.ID, u.Posts[0].ID, u.Posts[1].ID, tags, late["id"]), "1 1 2 [{1 a} {7 b} {8 c}] 21")

		afterRawSQL := Tag{Name: "g"}
		e.ok(db.Exec("INSERT INTO tags (id, name) VALUES (30, 'f')"))
		e.ok(db.Table("tags").Create(&afterRawSQL))
		equal(e, "key after raw SQL", afterRawSQL.ID, 31)
	},
	"a key that opts out must be set": func(e *env) {
		e.failsWith(e.db.Create(&Manual{}), gorm.ErrPrimaryKeyRequired)
		e.failsWith(e.db.Omit("ID").Create(&Manual{ID: 7}), gorm.ErrPrimaryKeyRequired)
		e.ok(e.db.Select("Name").Create(&Manual{ID: 7}))
		e.selects(list(7), "SELECT id FROM manuals")
	},
	"a narrow field is an error until the IDs fit": func(e *env) {
		rows := make([]Narrow, 2)
		e.fails(e.db.Create(&rows), "Narrow.ID", firstID.String())
		e.fails(e.db.Model(&Narrow{}).Create(row{}), "Narrow.ID")
		e.fails(e.open(e.pool, &gorm.Config{}, firntest.NewCounter(1<<31-1)).Create(&rows), "2147483648")
		equal(e, "first key", rows[0].ID, 0)
		e.ok(e.open(e.pool, &gorm.Config{}, firntest.NewCounter(1<<31-2)).Create(&rows))
		e.selects(list(1<<31-2, 1<<31-1), "SELECT id FROM narrows")
	},
	"an omitted column is not filled": func(e *env) {
		early, late := Order{Ref: "a"}, Order{Ref: "b"}
		e.ok(e.db.Omit("Number").Create(&early))
		e.must(e.db.Callback().Create().Before("gorm:before_create").Register("omit", func(db *gorm.DB) { db.Omit("Number") }))
		e.ok(e.db.Create(&late))
		equal(e, "numbers", early.Number+late.Number, 0)
		e.selects(list(early.ID, late.ID), "SELECT id FROM orders WHERE number IS NULL")
	},
	"a tag fills another column from a named source": func(e *env) {
		orders, invoice := []Order{{Ref: "a"}, {Ref: "b", Number: 5}, {Ref: "c"}}, Invoice{Ref: "a"}
		e.ok(e.db.Select("Ref").Create(&orders))
		e.ok(e.db.Create(&invoice))
		for i, number := range list(firstNumber, 5, firstNumber+1) {
			equal(e, "number", orders[i].Number, int64(number))
			e.stored(orders[i].ID, "orders", "number = ?", number)
		}
		equal(e, "invoice number", invoice.Number, sqltype.NullID{ID: firstNumber + 2, Valid: true})
		e.selects(list(sqltype.ID(invoice.ID)), "SELECT id FROM invoices WHERE id < 1000 AND number = ?", invoice.Number)
	},
}
