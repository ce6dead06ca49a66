package bench

import (
	"fmt"
	"testing"

	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/integration/enttest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// BenchmarkInsertEntIntegers is BenchmarkInsert for entid.IntMixin.
func BenchmarkInsertEntIntegers(b *testing.B) {
	for _, kind := range testdb.Kinds {
		for _, w := range writes {
			if w.children > 0 {
				continue
			}
			b.Run(fmt.Sprintf("db=%s/%s", kind, w.name), func(b *testing.B) {
				ids, pool := leased(b, snowflake.Twitter()), testdb.New(b, kind).Open(b)
				hooked := enttest.Client(kind, pool)
				hooked.Use(entid.Hook(ids, entid.WithLargeNumbers()))
				enttest.Migrate(b, hooked)
				plain := ent.NewClient(ent.Driver(entsql.OpenDB(enttest.Dialect(kind), pool)))
				takeTurns(b, w, ids, [2]writer{accountWriter(b, plain), accountWriter(b, hooked)})
			})
		}
	}
}

func accountWriter(b *testing.B, client *ent.Client) writer {
	return func(w write, names []string, key func() sqltype.ID) error {
		set := func(c *ent.AccountCreate, i int) {
			if id := key(); id != 0 {
				c.SetID(int(id))
			}
			c.SetName(names[i])
		}
		if len(names) == 1 {
			create := client.Account.Create()
			set(create, 0)
			return create.Exec(b.Context())
		}
		bulk := client.Account.MapCreateBulk(names, set)
		if w.upsert {
			return bulk.OnConflictColumns("name").UpdateNewValues().Exec(b.Context())
		}
		return bulk.Exec(b.Context())
	}
}
