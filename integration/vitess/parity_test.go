package vitess

import (
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// A call is made twice: with preset keys and no plugin or hook, and with keys that Firn fills.
// It returns the keys that its parents ended with, by their names.
type call[DB any] func(db DB, r run) (map[string]sqltype.ID, error)

// A run has stored parents named "old0" and so on. Each shard has some, and their numbers take two digits.
type run struct {
	*testing.T
	stored []sqltype.ID
	key    func() sqltype.ID // a preset key, or zero if Firn fills it
}

const (
	storedRows            = 12
	firstKey   sqltype.ID = 2139262887754630731
)

func old(i int) string { return fmt.Sprint("old", i) }

// names are those of the stored parents, and as many new ones.
func names() (all []string) {
	for i := range storedRows {
		all = append(all, old(i), fmt.Sprint("new", i))
	}
	return all
}

// refuses reports whether the ORM itself assigns the sharding column in a call, which Vitess does not allow.
func (s sharding) refuses(call string) bool {
	if s == byName {
		return call == "Save of one"
	}
	return strings.HasPrefix(call, "DoNothing") || strings.HasPrefix(call, "UpdateNewValues") || call == "belongs to"
}

// compare checks that a call which works with preset keys works with Firn, stores the same rows,
// and leaves each parent its stored key. Both runs use the same keys, so their rows meet the same shards.
func compare[DB any](t *testing.T, c cluster, calls map[string]call[DB], plain DB, firn func(sqltype.Source) DB) {
	for _, s := range shardings {
		c.shard(t, s)
		for name, call := range calls {
			t.Run(s.name+"/"+name, func(t *testing.T) {
				presets := firntest.NewCounter(firstKey)
				_, err := call(plain, run{t, c.seed(t), func() sqltype.ID { return next(t, presets) }})
				if s.refuses(name) {
					mentions(t, err, "VT12001")
					return
				}
				must(t, err)
				want := contents(t, c.shop)

				keys, err := call(firn(firntest.NewCounter(firstKey)), run{t, c.seed(t), func() sqltype.ID { return 0 }})
				must(t, err)
				if got := contents(t, c.shop); !slices.Equal(got, want) {
					t.Errorf("Firn stored\n%q\nand preset keys\n%q", got, want)
				}
				for name, key := range keys {
					// With no lookup vindex, a name is unique only on its shard.
					if stored := column[sqltype.ID](t, c.shop, "SELECT id FROM parents WHERE name = ?", name); !slices.Contains(stored, key) {
						t.Errorf("%s has the key %d, and is stored under %d", name, key, stored)
					}
				}
			})
		}
	}
}

func (c cluster) seed(t *testing.T) (keys []sqltype.ID) {
	testdb.Exec(t, c.shop, "DELETE FROM childs", "DELETE FROM parents", "DELETE FROM main.names")
	var rows []string
	for i := range storedRows {
		keys = append(keys, firstKey-100+sqltype.ID(i))
		rows = append(rows, fmt.Sprintf("(%d, '%s', 1)", keys[i], old(i)))
	}
	testdb.Exec(t, c.shop, "INSERT INTO parents (id, name, age) VALUES "+strings.Join(rows, ", "))
	return keys
}

// contents lists the parents, with the keys of the old ones, and each child with the name of its parent.
func contents(t *testing.T, db *sql.DB) []string {
	rows := append(column[string](t, db, "SELECT CONCAT_WS(' ', LEAST(id, ?), name, age) FROM parents", firstKey),
		column[string](t, db, "SELECT CONCAT_WS(' of ', c.name, p.name) FROM childs c JOIN parents p ON p.id = c.parent_id")...)
	slices.Sort(rows)
	return rows
}
