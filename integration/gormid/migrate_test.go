package gormid

import (
	"context"
	"fmt"
	"strings"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/plugin/dbresolver"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// changes returns the statements by which f changes the schema.
func (e *env) changes(f func()) (changes []string) {
	before := len(e.log.all())
	f()
	for _, statement := range e.log.all()[before:] {
		if verb, _, _ := strings.Cut(statement, " "); verb == "CREATE" || verb == "ALTER" || verb == "DROP" {
			changes = append(changes, statement)
		}
	}
	return changes
}

// dialectorName is a column type that, like gorm.io/datatypes' JSON, looks at the dialector's type.
type dialectorName struct{}

func (dialectorName) GormValue(_ context.Context, db *gorm.DB) clause.Expr {
	return gorm.Expr(fmt.Sprintf("'%T'", db.Dialector))
}

var migrateCases = table{
	"a filled key gets no default that can collide": func(e *env) {
		type Usual struct {
			gorm.Model
			Name string
		}
		type Tagged struct {
			ID   int64 `gorm:"primaryKey;autoIncrement;not null;comment:key"`
			Name string
		}
		type Uncounted struct {
			ID   int64 `gorm:"autoIncrement:false" firn:"fill"`
			Name string
		}
		type Custom struct {
			ID   int64 `gorm:"type:bigint"`
			Name string
		}
		type Native struct {
			gormid.Model
			Name string
		}
		db, models := e.withIntegerKeys(), []any{&Usual{}, &Tagged{}, &Uncounted{}, &Custom{}, &Native{}}
		e.migrate(db, models...)
		for i, name := range []string{"usuals", "taggeds", "uncounteds", "customs", "natives"} {
			e.ok(db.Create(models[i]))
			e.fails(db.Create(models[i])) // it is still a primary key
			// A PostgreSQL sequence ignores the keys that are stored.
			if raw := db.Exec("INSERT INTO " + name + " (name) VALUES ('raw')"); raw.Error == nil {
				equal(e, name+" accepts no key on", e.Kind, testdb.Postgres)
				e.selects(list(1), "SELECT id FROM "+name+" WHERE name = 'raw'")
			}
		}
		equal(e, "second migration", fmt.Sprint(e.changes(func() { e.must(gormid.Migrator(db).AutoMigrate(models...)) })), "[]")
	},
	"a change from int64 or uint to an ID is no change": func(e *env) {
		{
			type Label struct{ ID int64 }
			type Device struct {
				gorm.Model
				HouseID uint  `gorm:"index"`
				MakerID int64 `gorm:"default:0"`
				Spare   *uint
			}
			type House struct {
				gorm.Model
				Devices []Device
				Labels  []Label `gorm:"many2many:house_labels"`
			}
			e.must(e.withoutPlugin().AutoMigrate(&House{}, &Device{}))
		}
		type Label struct{ ID sqltype.ID }
		type Device struct {
			gormid.Model
			HouseID sqltype.ID       `gorm:"index"`
			MakerID sqltype.Of[User] `gorm:"default:0"`
			Spare   sqltype.NullID
		}
		type House struct {
			gormid.Model
			Devices []Device
			Labels  []Label `gorm:"many2many:house_labels"`
		}
		e.Cleanup(func() {
			e.must(e.db.Migrator().DropTable("house_labels", "house_rooms", "rooms", &Device{}, &House{}, &Label{}))
		})
		equal(e, "migration", fmt.Sprint(e.changes(func() { e.must(gormid.Migrator(e.db).AutoMigrate(&House{}, &Device{})) })), "[]")

		// On MySQL the old key is unsigned, and a foreign key must be too.
		{
			type Room struct {
				ID      sqltype.ID
				HouseID sqltype.ID
				House   House
				Shared  []House `gorm:"many2many:house_rooms"`
			}
			e.must(gormid.Migrator(e.db).AutoMigrate(&Room{}))
		}
		type Room struct {
			ID      sqltype.ID
			HouseID sqltype.ID `gorm:"comment:changed"`
			House   House
			AnnexID *sqltype.ID
			Annex   *House
		}
		e.must(gormid.Migrator(e.db).AutoMigrate(&Room{}))
		room := Room{Annex: &House{}, House: House{Devices: []Device{{}}}}
		e.ok(e.db.Create(&room))
		e.stored(room.ID, "rooms", "house_id = ? AND annex_id = ?", room.House.ID, room.Annex.ID)
	},
	"a narrow tag does not undo the widening of a column of IDs": func(e *env) {
		if e.Kind == testdb.SQLite {
			return // its integers all have 64 bits
		}
		type Wheel struct {
			ID      int64
			Cart    int64 `gorm:"type:integer;comment:changed"`
			MakerID int64 `gorm:"size:32"`
			Spokes  int32
		}
		type Cart struct {
			ID     int64   `gorm:"type:integer"`
			Wheels []Wheel `gorm:"foreignKey:Cart;constraint:-"`
		}
		e.table("carts", "id BIGINT PRIMARY KEY")
		e.table("wheels", "id BIGINT PRIMARY KEY, cart BIGINT, maker_id BIGINT, spokes BIGINT")
		db := e.withIntegerKeys()
		e.must(gormid.Migrator(db).AutoMigrate(&Cart{}, &Wheel{}))
		cart := Cart{Wheels: []Wheel{{MakerID: int64(firstID)}}}
		e.ok(db.Create(&cart))
		e.stored(sqltype.ID(cart.Wheels[0].ID), "wheels", "cart = ? AND maker_id = ?", cart.ID, firstID)
		e.fails(db.Exec("UPDATE wheels SET spokes = ?", firstID)) // another column is narrowed as usual
		equal(e, "second migration", fmt.Sprint(e.changes(func() { e.must(gormid.Migrator(db).AutoMigrate(&Cart{}, &Wheel{})) })), "[]")
	},
	"a model may refer to itself": func(e *env) {
		type Node struct {
			ID       sqltype.ID
			ParentID *sqltype.ID
			Children []Node `gorm:"foreignKey:ParentID"`
		}
		e.migrate(e.db, &Node{})
		e.ok(e.db.Create(&Node{Children: []Node{{}}}))
	},
	"a key that MySQL adds or alters gains no AUTO_INCREMENT, and loses none": func(e *env) {
		if !e.Kind.IsMySQL() {
			return
		}
		type Added struct {
			ID   uint
			Name string
		}
		db := e.withIntegerKeys()
		e.table("addeds", "name LONGTEXT")
		e.table("olds", "id INT AUTO_INCREMENT PRIMARY KEY, name LONGTEXT")
		e.ok(db.Exec("INSERT INTO addeds VALUES ('a'), ('b')"))
		e.must(gormid.Migrator(db).AutoMigrate(&Added{}))
		e.selects(list(1, 2), "SELECT id FROM addeds")
		e.fails(db.Exec("INSERT INTO addeds (name) VALUES ('raw')"))
		e.must(gormid.Migrator(db).AlterColumn(&Added{}, "ID"))
		e.fails(db.Exec("INSERT INTO addeds (name) VALUES ('raw')"))

		e.must(gormid.Migrator(db.Table("olds")).AlterColumn(&Added{}, "ID"))
		e.ok(db.Exec("INSERT INTO olds (name) VALUES ('raw')"))
		e.ok(db.Table("olds").Create(&Added{}))
	},
	"a key that SQLite alters does not become the rowid": func(e *env) {
		if e.Kind != testdb.SQLite {
			return
		}
		type Altered struct {
			ID   uint
			Name string
		}
		db := e.withIntegerKeys()
		e.migrate(db, &Altered{})
		for _, name := range []string{"Name", "ID"} {
			e.must(gormid.Migrator(db).AlterColumn(&Altered{}, name))
			e.fails(db.Exec("INSERT INTO altereds (name) VALUES ('raw')"))
		}
	},
	"renaming a filled key gives it no default": func(e *env) {
		type Before struct{ ID, Size int64 }
		type After struct {
			Code int64 `gorm:"primaryKey"`
			Size int64
		}
		db := e.withIntegerKeys().Table("renamed").Session(&gorm.Session{})
		e.must(gormid.Migrator(db).AutoMigrate(&Before{}))
		e.must(gormid.Migrator(db).RenameColumn(&After{}, "id", "Code"))
		e.ok(db.Create(&After{}))
		if db.Name() != "postgres" { // which keeps its sequence
			e.fails(e.db.Exec("INSERT INTO renamed (size) VALUES (1)"))
		}
	},
	"Migrator serves every session of a handle that has the plugin, and no other": func(e *env) {
		type Receipt struct {
			ID   uint
			Name string
		}
		db := e.withoutPlugin()
		session := db.Session(&gorm.Session{})
		e.fails(&gorm.DB{Error: gormid.Migrator(session).AutoMigrate(&Receipt{})}, "db.Use")
		e.must(db.Use(gormid.New(e.ids, gormid.WithIntegerKeys(), gormid.WithLargeNumbers())))
		e.must(db.Use(dbresolver.Register(dbresolver.Config{Replicas: []gorm.Dialector{e.dialector(e.pool)}}))) // it installs the plugin again
		e.migrate(session, &Receipt{})
		receipt := row{"name": "a"}
		e.ok(db.Table("receipts").Create(receipt))
		e.stored(sqltype.ID(receipt["id"].(int64)), "receipts", "name = 'a'")
		e.finds(session, []any{&Receipt{}})
	},
	"GORM's own AutoMigrate makes tables for ID types, in which no row goes without a key": func(e *env) {
		type Memo struct {
			ID   sqltype.ID
			Name string
		}
		type Keyless struct{ Name string }
		e.Cleanup(func() { e.must(e.db.Migrator().DropTable(&Memo{})) })
		e.must(e.db.AutoMigrate(&Memo{}))
		e.finds(e.db, []any{&Memo{}})
		e.fails(e.db.Table("memos").Create(row{"name": "a"}))
		e.fails(e.db.Table("memos").Create(&Keyless{"a"}))
		e.ok(e.db.Table("memos").Create(row{"id": 1}))
		var memo Memo
		e.ok(e.db.Create(&memo))
		e.selects(list(1, memo.ID), "SELECT id FROM memos")
	},
	"a renamed table is still filled": func(e *env) {
		type Draft struct {
			ID   uint
			Name string
		}
		db := e.withIntegerKeys()
		e.Cleanup(func() { e.must(db.Migrator().DropTable("drafts", "papers", "books")) })
		e.must(gormid.Migrator(db).AutoMigrate(&Draft{}))
		for _, c := range []struct {
			from any
			to   string
		}{{&Draft{}, "papers"}, {"papers", "books"}} {
			e.must(gormid.Migrator(db).RenameTable(c.from, c.to))
			e.ok(db.Table(c.to).Create(row{"name": c.to}))
			e.count(c.to+" WHERE id < "+firstID.String(), 0)
		}
	},
	"a key that is added to a table leaves no row without one": func(e *env) {
		type Loose struct {
			ID   sqltype.ID
			Name string
		}
		e.table("looses", "name TEXT")
		e.ok(e.db.Exec("INSERT INTO looses VALUES ('a')"))
		e.fails(&gorm.DB{Error: gormid.Migrator(e.db).AutoMigrate(&Loose{})}, "looses", "no key")
		equal(e, "has the column", e.db.Migrator().HasColumn(&Loose{}, "ID"), false)
		e.ok(e.db.Exec("DELETE FROM looses"))
		e.must(gormid.Migrator(e.db).AutoMigrate(&Loose{}))
	},
	"a table that SQLite rebuilds still refuses a row without a key": func(e *env) {
		if e.Kind != testdb.SQLite {
			return
		}
		e.migrate(e.withoutPlugin().Table("rebuilts"), &Serial{})
		e.ok(e.db.Exec("CREATE TRIGGER firn_key_rebuilts BEFORE INSERT ON rebuilts WHEN NEW.id = -1 BEGIN SELECT RAISE(ABORT, 'no key'); END"))
		type Rebuilt struct {
			gorm.Model
			Name string `gorm:"default:new"`
			Age  int    `gorm:"check:adult,age > 17"`
		}
		m := gormid.Migrator(e.withIntegerKeys())
		for _, change := range []func() error{
			func() error { return m.AutoMigrate(&Rebuilt{}) },
			func() error { return m.DropConstraint(&Rebuilt{}, "adult") },
			func() error { return m.DropColumn(&Rebuilt{}, "Age") },
		} {
			e.must(change())
			e.fails(e.db.Exec("INSERT INTO rebuilts (name) VALUES ('raw')"), "no key")
		}
		e.must(e.db.Migrator().DropTable("rebuilts"))
	},
	"a key keeps the default that PostgreSQL has for it": func(e *env) {
		if e.Kind != testdb.Postgres {
			return
		}
		type Served struct{ ID int64 }
		db := e.withIntegerKeys()
		e.table("serveds", "id BIGINT PRIMARY KEY DEFAULT abs(42)")
		e.must(gormid.Migrator(db).AutoMigrate(&Served{}))
		e.must(gormid.Migrator(db).AlterColumn(&Served{}, "ID"))
		e.finds(db, []any{&Served{}})
		e.ok(db.Exec("INSERT INTO serveds DEFAULT VALUES"))
		e.selects(list(42), "SELECT id FROM serveds")
	},
	"the handle keeps the driver's dialector": func(e *env) {
		want := fmt.Sprintf("%T", e.dialector(e.pool))
		e.must(gormid.Migrator(e.db).AutoMigrate(&Team{}))
		equal(e, "dialector", fmt.Sprintf("%T", e.db.Dialector), want)
		e.ok(e.db.Model(&Team{}).Create(row{"name": dialectorName{}}))
		var team Team
		e.ok(e.db.Where("name = ?", dialectorName{}).First(&team))
		equal(e, "in statements", team.Name, want)
		e.ok(e.db.Raw("SELECT ?", dialectorName{}).Scan(&team.Name))
		equal(e, "in raw SQL", team.Name, want)

		translating := e.open(e.pool, &gorm.Config{TranslateError: true}, e.ids)
		e.failsWith(translating.Create(&team), gorm.ErrDuplicatedKey)
	},
}
