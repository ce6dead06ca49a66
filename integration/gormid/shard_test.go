//go:build go1.24

package gormid

import (
	"context"
	"database/sql"
	"fmt"
	"reflect"
	"strings"

	"gorm.io/driver/mysql"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"pgregory.net/rapid"

	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// A shuffling pool makes PostgreSQL return an INSERT's rows in an order of their own, as shards do.
type shuffling struct{ gorm.ConnPool }

func (p shuffling) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if strings.HasPrefix(query, "INSERT") {
		query = "WITH r AS (" + query + ") SELECT * FROM r ORDER BY md5(r::text)"
	}
	return p.ConnPool.QueryContext(ctx, query, args...)
}

// shardCases cover what a sharded database does differently.
var shardCases = table{
	"rows that are returned in another order each get their own key and values": func(e *env) {
		if e.Kind != testdb.Postgres {
			return
		}
		type Parcel struct {
			ID    int64  `firn:"fill"`
			Name  string `gorm:"unique"`
			Alias string `gorm:"uniqueIndex:,where:alias <> ''"`
			Stamp string `gorm:"default:gen_random_uuid()"`
		}
		e.migrate(e.db, &Parcel{})
		db, err := gorm.Open(gormdb.Dialector(e.Kind, shuffling{e.pool}), &gorm.Config{Logger: e.log})
		e.must(err)
		e.must(db.Use(gormid.New(e.ids)))
		byName, byAlias := clause.OnConflict{Columns: columns("name"), UpdateAll: true}, clause.OnConflict{Columns: columns("alias"), TargetWhere: where("alias <> ''"), UpdateAll: true}
		byConstraint := clause.OnConflict{OnConstraint: "uni_parcels_name", DoUpdates: clause.AssignmentColumns([]string{"alias"})}
		upserts, round := [][]clause.Expression{{byName}, {byName, clause.Returning{}}, {byAlias}, {byConstraint}, {doNothing}}, 0
		rapid.Check(e.T, func(t *rapid.T) {
			round++
			plain := rapid.SampledFrom([][]clause.Expression{nil, {clause.Returning{}}}).Draw(t, "insert")
			for _, clauses := range [][]clause.Expression{plain, rapid.SampledFrom(upserts).Draw(t, "upsert")} {
				var parcels []Parcel
				for _, n := range rapid.SliceOfNDistinct(rapid.IntRange(0, 5), 2, 5, rapid.ID).Draw(t, "names") {
					parcels = append(parcels, Parcel{Name: fmt.Sprint(round, "-", n), Alias: fmt.Sprint(round, "-", n)})
				}
				if err := db.Clauses(clauses...).Create(&parcels).Error; err != nil {
					t.Fatal(err)
				}
				for _, p := range parcels {
					var stored Parcel
					skipped := p.Stamp == "" && len(clauses) > 0 && reflect.DeepEqual(clauses[0], doNothing)
					if e.ok(e.db.Take(&stored, "name = ?", p.Name)); p.ID != stored.ID || p.Stamp != stored.Stamp && !skipped {
						t.Fatalf("the struct is %v, and its row %v", p, stored)
					}
				}
			}
		})
	},
	"an upsert that updates does not assign the key, and on Vitess nothing of its own": func(e *env) {
		if e.Kind != testdb.MySQL {
			return
		}
		for i, version := range []string{"8.4.6", "8.4.6-Vitess"} { // MySQL stands in for it, under its name
			db, err := gorm.Open(mysql.New(mysql.Config{Conn: e.pool, SkipInitializeWithVersion: true, ServerVersion: version}), &gorm.Config{Logger: e.log})
			e.must(err)
			e.must(db.Use(gormid.New(e.ids)))
			before, old := len(e.log.all()), User{Email: version, Posts: []Post{{}}}
			e.ok(db.Create(&old))
			one, many := User{Email: version}, []User{{Email: fmt.Sprint(i)}, {Email: version}}
			e.ok(db.Clauses(clause.OnConflict{DoUpdates: clause.AssignmentColumns([]string{"name"})}).Create(&one))
			e.ok(db.Save(&many))
			e.users(append(many, old, one)...)
			log := strings.Join(e.log.all()[before:], "\n")
			equal(e, "assigns the key", strings.Contains(log, "`id`="), false)
			equal(e, "adds an assignment", strings.Contains(log, "LAST_INSERT_ID"), i == 0)
		}
	},
	"the assignment that MySQL's upsert gains changes no value": func(e *env) {
		if !e.Kind.IsMySQL() {
			return
		}
		type Typical struct {
			ID    sqltype.ID
			Name  string
			Value string
		}
		for sqlType, value := range map[string]string{
			"ENUM('2', '1')": "1", "SET('a', 'b')": "a,b", "JSON": `"text"`, "BIT(8)": "A", "FLOAT": "0.1", "DECIMAL(30, 9)": "123456789012345678901.000000001",
			"DATETIME(6)": "2030-01-02 03:04:05.000006", "VARCHAR(9) CHARACTER SET latin1": "é", "BIGINT UNSIGNED": "18446744073709551615",
		} {
			e.with(sqlType, func(e *env) {
				e.table("typicals", "id BIGINT PRIMARY KEY, name VARCHAR(9) UNIQUE, value "+sqlType)
				e.ok(e.db.Exec("INSERT INTO typicals VALUES (1, 'plain', ?), (2, 'upserted', NULL)", value))
				upserted := Typical{Name: "upserted", Value: value}
				e.ok(e.db.Clauses(clause.OnConflict{UpdateAll: true}).Create(&upserted))
				equal(e, "key", upserted.ID, 2)
				e.selects(list(1, 2), "SELECT id FROM typicals WHERE value = (SELECT value FROM typicals WHERE id = 1)")
			})
		}
	},
}
