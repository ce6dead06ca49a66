package vitess

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

type Parent struct {
	ID       sqltype.ID
	Name     string `gorm:"unique"`
	Age      int
	Children []Child
}

type Child struct {
	ID       sqltype.ID
	Name     string
	ParentID sqltype.ID
	Parent   *Parent
}

func (Child) TableName() string { return "childs" }

func plainGORM(tb testing.TB, pool *sql.DB) *gorm.DB {
	db, err := gorm.Open(gormdb.Dialector(testdb.MySQL, pool), &gorm.Config{Logger: logger.Discard})
	must(tb, err)
	return db
}

func withFirn(tb testing.TB, pool *sql.DB, ids sqltype.Source) *gorm.DB {
	db := plainGORM(tb, pool)
	must(tb, db.Use(gormid.New(ids)))
	return db
}

var serial int

func newParents(n int) []Parent {
	parents := make([]Parent, n)
	for i := range parents {
		serial++
		parents[i].Name = fmt.Sprint(serial)
	}
	return parents
}

// parents returns a parent with a new key for each name.
func (r run) parents(names ...string) (parents []Parent) {
	for _, name := range names {
		parents = append(parents, Parent{ID: r.key(), Name: name, Age: 2})
	}
	return parents
}

// known returns the stored parents under their keys, changed, and as many new ones.
func (r run) known() (parents []Parent) {
	for i, key := range r.stored {
		parents = append(parents, Parent{ID: key, Name: old(i), Age: 2}, r.parents(fmt.Sprint("new", i))[0])
	}
	return parents
}

func (r run) addChildren(parents []Parent) []Parent {
	for i := range parents {
		parents[i].Children = []Child{{ID: r.key(), Name: parents[i].Name + "'s"}}
	}
	return parents
}

func keysOf(parents []Parent) map[string]sqltype.ID {
	keys := map[string]sqltype.ID{}
	for _, p := range parents {
		keys[p.Name] = p.ID
	}
	return keys
}

// together and oneByOne make a call of a function that stores some parents.
func together(rows func(run) []Parent, store func(*gorm.DB, any) *gorm.DB) call[*gorm.DB] {
	return func(db *gorm.DB, r run) (map[string]sqltype.ID, error) {
		parents := rows(r)
		err := store(db, &parents).Error
		return keysOf(parents), err
	}
}

func oneByOne(rows func(run) []Parent, store func(*gorm.DB, any) *gorm.DB) call[*gorm.DB] {
	return func(db *gorm.DB, r run) (map[string]sqltype.ID, error) {
		parents := rows(r)
		for i := range parents {
			if err := store(db, &parents[i]).Error; err != nil {
				return nil, err
			}
		}
		return keysOf(parents), nil
	}
}

func testGORM(t *testing.T, c cluster) {
	fresh := func(r run) []Parent { return r.parents("a", "b", "c", "d") }
	families := func(r run) []Parent { return r.addChildren(fresh(r)) }
	namesakes := func(r run) []Parent { return r.parents(names()...) }
	knownFamilies := func(r run) []Parent { return r.addChildren(r.known()) }
	calls := map[string]call[*gorm.DB]{
		"CreateInBatches": together(fresh, func(db *gorm.DB, rows any) *gorm.DB { return db.CreateInBatches(rows, 3) }),
		"FirstOrCreate": oneByOne(namesakes, func(db *gorm.DB, row any) *gorm.DB {
			attrs := *row.(*Parent)
			*row.(*Parent) = Parent{}
			return db.Where(Parent{Name: attrs.Name}).Attrs(attrs).FirstOrCreate(row)
		}),
		"a map": oneByOne(fresh, func(db *gorm.DB, row any) *gorm.DB {
			p := row.(*Parent)
			values := map[string]any{"id": p.ID, "name": p.Name}
			db = db.Model(&Parent{}).Create(values)
			p.ID, _ = values["id"].(sqltype.ID)
			return db
		}),
		"Append": func(db *gorm.DB, r run) (map[string]sqltype.ID, error) {
			return nil, db.Model(&Parent{ID: r.stored[0]}).Association("Children").Append([]Child{{ID: r.key(), Name: "x"}, {ID: r.key(), Name: "y"}})
		},
	}
	for name, full := range map[string]bool{"belongs to": false, "belongs to, with FullSaveAssociations": true} {
		calls[name] = func(db *gorm.DB, r run) (map[string]sqltype.ID, error) {
			child := Child{Name: "x", Parent: &r.parents("a")[0], ID: r.key()}
			err := db.Session(&gorm.Session{FullSaveAssociations: full}).Create(&child).Error
			return map[string]sqltype.ID{"a": child.ParentID}, err
		}
	}
	add := func(name string, rows func(run) []Parent, store func(*gorm.DB, any) *gorm.DB) {
		calls[name+", together"], calls[name+", one by one"] = together(rows, store), oneByOne(rows, store)
	}
	add("Create", fresh, (*gorm.DB).Create)
	add("Create with children", families, (*gorm.DB).Create)
	calls["Save"] = together(run.known, (*gorm.DB).Save)
	calls["Save with children"] = together(knownFamilies, (*gorm.DB).Save)
	calls["Save of one"] = oneByOne(fresh, (*gorm.DB).Save)
	for name, upsert := range map[string]clause.Expression{
		"UpdateAll":     clause.OnConflict{UpdateAll: true},
		"DoUpdates":     clause.OnConflict{Columns: []clause.Column{{Name: "name"}, {Name: "age"}}, DoUpdates: clause.AssignmentColumns([]string{"age"})},
		"an expression": clause.OnConflict{DoUpdates: clause.Assignments(map[string]any{"age": gorm.Expr("age + 10")})},
		"DoNothing":     clause.OnConflict{DoNothing: true},
		"INSERT IGNORE": clause.Insert{Modifier: "IGNORE"},
	} {
		store := func(db *gorm.DB, rows any) *gorm.DB { return db.Clauses(upsert).Create(rows) }
		add(name+" by key", run.known, store)
		add(name+" by name", namesakes, store)
	}
	compare(t, c, calls, plainGORM(t, c.shop), func(ids sqltype.Source) *gorm.DB { return withFirn(t, c.shop, ids) })
}

// Misfit has a column that its table lacks.
type Misfit struct{ ID, ParentID sqltype.ID }

func (Misfit) TableName() string { return "sequenced" }

func testAudit(t *testing.T, c cluster) {
	type Absent struct{ ID sqltype.ID }
	type Narrow struct{ ID sqltype.ID }
	c.shard(t, byKey)
	testdb.Exec(t, c.main, "CREATE TABLE narrows (id INT PRIMARY KEY)")
	t.Cleanup(func() { _, _ = c.main.Exec("DROP TABLE narrows") })
	for _, test := range []struct {
		pool   *sql.DB
		models []any
		want   []string
	}{
		{c.shop, []any{&Parent{}, &Misfit{}}, []string{"sequenced missing"}},
		{c.main, []any{&Narrow{}, &Absent{}}, []string{"narrows narrow", "absents missing"}},
	} {
		findings, err := gormid.Audit(t.Context(), withFirn(t, test.pool, c.lease(t)), test.models...)
		must(t, err)
		var got []string
		for _, f := range findings {
			got = append(got, f.Table+" "+string(f.Kind))
		}
		if !slices.Equal(got, test.want) {
			t.Errorf("found %q, want %q", findings, test.want)
		}
	}
	// vtgate does not say whether a table that it cannot route exists.
	_, err := gormid.Audit(t.Context(), withFirn(t, c.shop, c.lease(t)), &Absent{})
	mentions(t, err, "absents not found")
}
