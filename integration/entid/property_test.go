package entid_test

import (
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/generated/club/ent"
	"github.com/firnid/firn/sqltype"
)

var propertyCases = []testCase{
	{"any create of integer keys", func(t *testing.T, e env) { checkCreates(t, e, accounts) }},
	{"any create of typed keys", func(t *testing.T, e env) { checkCreates(t, e, places) }},
}

// checkCreates checks that a call stores the fields that it would with preset keys,
// changes no key, reports no wrong key, and links each edge to its own row.
func checkCreates(t *testing.T, e env, tab table) {
	for number := range sqltype.ID(4) {
		e.child("x").SetID(number + 1).ExecX(t.Context())
		e.Team.Create().SetID(sqltype.Base58ID(number + 1)).ExecX(t.Context())
	}
	isMySQL := e.database.Kind.IsMySQL()
	rapid.Check(t, func(rt *rapid.T) {
		c := genCall(rt, isMySQL)

		// The reference is the call without edges, and with every key preset.
		reference := c
		reference.Rows = slices.Clone(c.Rows)
		for i := range reference.Rows {
			r := &reference.Rows[i]
			r.Preset, r.Child, r.Team = true, false, false
		}
		_, wantErr := tab.run(t, e, ent.NewClient(ent.Driver(e.driver)), reference)
		wantFields := tab.fields(t, e)
		if wantErr != nil && !errors.Is(wantErr, sql.ErrNoRows) {
			rt.Fatalf("with preset keys: %v", wantErr)
		}

		// The database names the existing rows only if it returns a key for every row.
		skips := slices.ContainsFunc(c.Rows, func(r row) bool { return r.Exists }) && c.Conflict == "do nothing" ||
			c.Rows[0].Exists && c.Conflict == "skip the first"
		unnamed := isMySQL && len(c.Rows) > 1 && c.Conflict != "" || !isMySQL && skips
		if wantErr == nil && unnamed && slices.ContainsFunc(c.Rows, func(r row) bool { return r.Exists && (r.Child || r.Team) }) {
			wantErr = entid.ErrNotStored
		}

		client := env{driver: driverStacks[c.Drivers](e.driver)}.clientWith(firntest.NewCounter(1))
		held, err := tab.run(t, e, client, c)
		if !errors.Is(err, wantErr) {
			rt.Fatalf("error = %v, want %v", err, wantErr)
		}
		if got := tab.fields(t, e); err == nil && got != wantFields {
			rt.Fatalf("fields = %s, but preset keys give %s", got, wantFields)
		}

		stored := pairs[int64](t, e, fmt.Sprintf("SELECT name, %s FROM %s", tab.key, tab.name))
		wantChildren, wantTeams := map[int]int64{}, map[int]int64{}
		for i, r := range c.Rows {
			key, found := stored[i+1]
			switch {
			case found != (r.Exists || err == nil), r.Exists && key != storedKey(i+1), !r.Exists && found && r.Preset && key != presetKey(i+1):
				rt.Fatalf("row %d has the key %d (stored: %v)", i+1, key, found)
			case err != nil:
				continue
			case held[i] == key:
			case r.Exists && unnamed && (r.Preset && held[i] == presetKey(i+1) || !r.Preset && held[i] == 0):
			default:
				rt.Fatalf("row %d is stored under %d, but its builder holds %d", i+1, key, held[i])
			}
			if r.Child {
				wantChildren[i+1] = key
			}
			if r.Team {
				wantTeams[i+1] = key
			}
		}
		children := pairs[int64](t, e, fmt.Sprintf("SELECT id, %[1]s FROM childs WHERE %[1]s IS NOT NULL", tab.childColumn))
		teams := pairs[int64](t, e, "SELECT team_id, owner_id FROM "+tab.teams)
		if !maps.Equal(children, wantChildren) || !maps.Equal(teams, wantTeams) {
			rt.Fatalf("children %v and teams %v, want %v and %v", children, teams, wantChildren, wantTeams)
		}
	})
}
