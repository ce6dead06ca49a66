package vitess

import (
	"slices"
	"testing"

	entsql "entgo.io/ent/dialect/sql"
	"gorm.io/gorm/clause"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func testLargeUpsert(t *testing.T, c cluster) {
	const rows = 10_001
	oneShard, ids := sharding{vindexes: `{"column": "id", "name": "numeric"}`}, firntest.NewCounter(firstKey)
	want := make([]sqltype.ID, rows)
	c.shard(t, oneShard)
	t.Run("GORM", func(t *testing.T) {
		must(t, firntest.NewCounter(firstKey).Fill(t.Context(), want))
		first := newParents(rows)
		for _, parents := range [][]Parent{slices.Clone(first), first} { // All are new, and then all conflict.
			must(t, withFirn(t, c.shop, ids).Clauses(clause.OnConflict{UpdateAll: true}).Create(parents).Error)
			if !slices.EqualFunc(parents, want, func(p Parent, key sqltype.ID) bool { return p.ID == key }) {
				t.Error("the parents do not have their stored keys")
			}
		}
	})
	t.Run("Ent", func(t *testing.T) {
		must(t, firntest.NewCounter(2*firstKey).Fill(t.Context(), want))
		client, parents := enttest.Client(testdb.MySQL, c.shop), newParents(rows)
		client.Use(entid.Hook(firntest.NewCounter(2 * firstKey)))
		bulk := client.Parent.MapCreateBulk(parents, func(create *ent.ParentCreate, i int) { create.SetName(parents[i].Name) })
		bulk.OnConflict(entsql.ResolveWithNewValues())
		saved, err := bulk.Save(t.Context())
		must(t, err)
		if !slices.EqualFunc(saved, want, func(p *ent.Parent, key sqltype.ID) bool { return p.ID == key }) {
			t.Error("the parents do not have their stored keys")
		}
	})
}
