package entid_test

import (
	"context"
	"database/sql"
	"fmt"
	"maps"
	"slices"
	"testing"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
	"pgregory.net/rapid"

	"github.com/firnid/firn/integration/entid/keys"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// A call is one create or upsert.
type call struct {
	Rows     []row
	Bulk     bool
	Conflict string // a key of conflictActions, or empty for a plain create
	Drivers  string // a key of driverStacks
	InTx     bool
}

// A row's number is its index plus one, which also names its child and its team.
// New keys count from one too, so that other values in a statement equal them.
type row struct {
	Exists, Preset    bool
	Age, Area, Former bool // which fields it sets
	Child, Team       bool // which edges it adds
}

func storedKey(number int) int64 { return int64(first) + int64(number) }
func presetKey(number int) int64 { return 100 + int64(number) }

var conflictActions = map[string]func(key string) []entsql.ConflictOption{
	"new values": func(string) []entsql.ConflictOption { return options(entsql.ResolveWithNewValues()) },
	"ignore":     func(string) []entsql.ConflictOption { return options(entsql.ResolveWithIgnore()) },
	"do nothing": func(string) []entsql.ConflictOption { return options(entsql.DoNothing()) },
	"set fields": func(string) []entsql.ConflictOption {
		return options(entsql.ResolveWith(func(u *entsql.UpdateSet) {
			u.SetNull("former").Add("age", 1).Set("area", keys.Shape("POINT(3 4)"))
		}))
	},
	"skip the first": func(key string) []entsql.ConflictOption {
		skipped := sqltype.ID(storedKey(1))
		return options(entsql.ResolveWithNewValues(), entsql.UpdateWhere(entsql.NEQ(key, &skipped)))
	},
}

func options(opts ...entsql.ConflictOption) []entsql.ConflictOption {
	return append(opts, entsql.ConflictColumns("name"))
}

var driverStacks = map[string]func(dialect.Driver) dialect.Driver{
	"alone":    func(d dialect.Driver) dialect.Driver { return d },
	"comments": commenting,
	"debug":    func(d dialect.Driver) dialect.Driver { return dialect.Debug(d, func(...any) {}) },
}

func genCall(t *rapid.T, isMySQL bool) call {
	conflicts := append(slices.Sorted(maps.Keys(conflictActions)), "")
	if isMySQL { // Its upsert has no WHERE.
		conflicts = slices.DeleteFunc(conflicts, func(name string) bool { return name == "skip the first" })
	}
	c := call{
		Rows:     rapid.SliceOfN(rapid.Make[row](), 1, 4).Draw(t, "rows"),
		Conflict: rapid.SampledFrom(conflicts).Draw(t, "conflict"),
		Drivers:  rapid.SampledFrom(slices.Sorted(maps.Keys(driverStacks))).Draw(t, "drivers"),
		InTx:     rapid.Bool().Draw(t, "in a transaction"),
	}
	c.Bulk = len(c.Rows) > 1 || rapid.Bool().Draw(t, "bulk")
	for i := range c.Rows {
		c.Rows[i].Exists = c.Rows[i].Exists && c.Conflict != ""
	}
	return c
}

// A table makes calls on one entity, and returns the keys that its builders then hold.
type table struct {
	name, key, teams, childColumn string
	create                        func(context.Context, *ent.Client, call, []entsql.ConflictOption) ([]int64, error)
}

var accounts = table{"accounts", "id", "account_teams", "account_id",
	func(ctx context.Context, client *ent.Client, c call, opts []entsql.ConflictOption) (held []int64, err error) {
		creates := build(c, client.Account.Create, func(key int64) int { return int(key) })
		if bulk := client.Account.CreateBulk(creates...); c.Bulk {
			bulk.OnConflict(opts...)
			err = bulk.Exec(ctx)
		} else {
			creates[0].OnConflict(opts...)
			err = creates[0].Exec(ctx)
		}
		for _, create := range creates {
			key, _ := create.Mutation().ID()
			held = append(held, int64(key))
		}
		return held, err
	},
}

var places = table{"places", "oid", "place_teams", "place_id",
	func(ctx context.Context, client *ent.Client, c call, opts []entsql.ConflictOption) (held []int64, err error) {
		creates := build(c, client.Place.Create, func(key int64) keys.PlaceID { return keys.PlaceID{Base58ID: sqltype.Base58ID(key)} })
		if bulk := client.Place.CreateBulk(creates...); c.Bulk {
			bulk.OnConflict(opts...)
			err = bulk.Exec(ctx)
		} else {
			creates[0].OnConflict(opts...)
			err = creates[0].Exec(ctx)
		}
		for _, create := range creates {
			key, _ := create.Mutation().ID()
			held = append(held, int64(key.Base58ID))
		}
		return held, err
	},
}

type builder[B, K any] interface {
	SetID(K) B
	SetName(string) B
	SetAge(int) B
	SetArea(keys.Shape) B
	SetFormer(*sqltype.ID) B
	AddChildIDs(...sqltype.ID) B
	AddTeamIDs(...sqltype.Base58ID) B
}

func build[B builder[B, K], K any](c call, create func() B, keyOf func(int64) K) (builders []B) {
	for i, r := range c.Rows {
		b, number := create().SetName(fmt.Sprint(i+1)), sqltype.ID(i+1)
		if r.Preset {
			b.SetID(keyOf(presetKey(i + 1)))
		}
		if r.Age {
			b.SetAge(i + 1)
		}
		if r.Area {
			b.SetArea("POINT(1 2)")
		}
		if r.Former {
			b.SetFormer(&number)
		}
		if r.Child {
			b.AddChildIDs(number)
		}
		if r.Team {
			b.AddTeamIDs(sqltype.Base58ID(number))
		}
		builders = append(builders, b)
	}
	return builders
}

// run makes the call on a table that holds its existing rows and no edges.
func (tab table) run(t *testing.T, e env, client *ent.Client, c call) ([]int64, error) {
	ctx := t.Context()
	e.empty(t, tab.name, tab.teams)
	testdb.Exec(t, e.db, "UPDATE childs SET "+tab.childColumn+" = NULL")
	for i, r := range c.Rows {
		if r.Exists {
			testdb.Exec(t, e.db, fmt.Sprintf("INSERT INTO %s (%s, name, age) VALUES (%d, '%d', 50)", tab.name, tab.key, storedKey(i+1), i+1))
		}
	}
	var opts []entsql.ConflictOption
	if c.Conflict != "" {
		opts = conflictActions[c.Conflict](tab.key)
	}
	if !c.InTx {
		return tab.create(ctx, client, c, opts)
	}
	tx, err := client.Tx(ctx)
	is(t, err, nil)
	held, err := tab.create(ctx, tx.Client(), c, opts)
	if err != nil {
		is(t, tx.Rollback(), nil)
		return held, err
	}
	return held, tx.Commit()
}

// pairs reads a query's first column and its second into a map.
func pairs[V any](t *testing.T, e env, query string) map[int]V {
	rows, err := e.db.QueryContext(t.Context(), query)
	is(t, err, nil)
	defer rows.Close()
	found := map[int]V{}
	for rows.Next() {
		var (
			number int
			value  V
		)
		is(t, rows.Scan(&number, &value), nil)
		found[number] = value
	}
	is(t, rows.Err(), nil)
	return found
}

func (tab table) fields(t *testing.T, e env) string {
	return fmt.Sprint(
		pairs[sql.NullInt64](t, e, "SELECT name, age FROM "+tab.name),
		pairs[sql.NullString](t, e, "SELECT name, area FROM "+tab.name),
		pairs[sql.NullInt64](t, e, "SELECT name, former FROM "+tab.name),
	)
}
