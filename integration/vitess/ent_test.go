package vitess

import (
	"slices"
	"strings"
	"testing"

	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/integration/entid/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// builder returns Ent's form of p, after it has stored p's children.
func (r run) builder(client *ent.Client, p Parent) *ent.ParentCreate {
	create := client.Parent.Create().SetName(p.Name).SetAge(p.Age)
	if p.ID != 0 {
		create.SetID(p.ID)
	}
	for _, child := range p.Children {
		key := sqltype.ID(1 + slices.Index(names(), p.Name))
		create.AddChildren(client.Child.Create().SetID(key).SetName(child.Name).SaveX(r.Context()))
	}
	return create
}

func testEnt(t *testing.T, c cluster) {
	calls := map[string]call[*ent.Client]{}
	add := func(name string, rows func(run) []Parent, opts ...entsql.ConflictOption) {
		calls[name+", one by one"] = func(client *ent.Client, r run) (map[string]sqltype.ID, error) {
			keys := map[string]sqltype.ID{}
			for _, p := range rows(r) {
				create := r.builder(client, p)
				create.OnConflict(opts...)
				row, err := create.Save(r.Context())
				if err != nil {
					return nil, err
				}
				keys[p.Name] = row.ID
			}
			return keys, nil
		}
		calls[name+", together"] = func(client *ent.Client, r run) (map[string]sqltype.ID, error) {
			var creates []*ent.ParentCreate
			for _, p := range rows(r) {
				creates = append(creates, r.builder(client, p))
			}
			bulk := client.Parent.CreateBulk(creates...)
			bulk.OnConflict(opts...)
			saved, err := bulk.Save(r.Context())
			keys := map[string]sqltype.ID{}
			for _, row := range saved {
				if row.ID != 0 || strings.HasPrefix(row.Name, "new") { // On MySQL, a row that conflicted in a bulk upsert has no key.
					keys[row.Name] = row.ID
				}
			}
			return keys, err
		}
	}
	add("Create", func(r run) []Parent { return r.addChildren(r.parents("new0", "new1", "new2", "new3")) })
	for name, opts := range map[string][]entsql.ConflictOption{
		"ResolveWithNewValues": {entsql.ResolveWithNewValues()},
		"UpdateNewValues":      {entsql.ResolveWithNewValues(), entsql.ResolveWith(func(u *entsql.UpdateSet) { u.SetIgnore("id") })},
		"one new value":        {entsql.ResolveWith(func(u *entsql.UpdateSet) { u.SetExcluded("age") })},
		"no change":            {entsql.ResolveWith(func(u *entsql.UpdateSet) { u.SetIgnore("age") })},
		"an expression":        {entsql.ResolveWith(func(u *entsql.UpdateSet) { u.Add("age", 10) })},
	} {
		add(name+" by key", func(r run) []Parent { return r.addChildren(r.known()) }, opts...)
		add(name+" by name", func(r run) []Parent { return r.parents(names()...) }, opts...)
	}
	compare(t, c, calls, enttest.Client(testdb.MySQL, c.shop), func(ids sqltype.Source) *ent.Client {
		client := enttest.Client(testdb.MySQL, c.shop)
		client.Use(entid.Hook(ids))
		return client
	})
}
