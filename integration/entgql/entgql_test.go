package entgql_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"entgo.io/contrib/entgql"
	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entid/keys"
	"github.com/firnid/firn/integration/generated/tasks/ent"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func TestEntgql(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		name := strings.Replace(d.Driver(), "pgx", dialect.Postgres, 1)
		client := ent.NewClient(ent.Driver(entsql.OpenDB(name, d.Open(t)))) // It cannot upsert, so Ent's own driver is enough.
		client.Use(entid.Hook(firntest.NewCounter(2139262887754630731)))    // As floats, all its IDs are equal.
		if err := client.Schema.Create(t.Context()); err != nil {
			t.Fatal(err)
		}
		s := newServer(client)

		const create = `mutation($title: String!, $parent: ID) { createTask(input: {title: $title, parentID: $parent}) { id parent { title } } }`
		s.expect(t, create, `{"title":"d"}`, `{"createTask":{"id":"2139262887754630731","parent":null}}`)
		s.expect(t, create, `{"title":"b","parent":"2139262887754630731"}`, `{"createTask":{"id":"2139262887754630732","parent":{"title":"d"}}}`)
		s.expect(t, create, `{"title":"a","parent":2139262887754630732}`, `{"createTask":{"id":"2139262887754630733","parent":{"title":"b"}}}`)
		s.expect(t, create, `{"title":"c","parent":"2139262887754630731"}`, `{"createTask":{"id":"2139262887754630734","parent":{"title":"d"}}}`)

		for i, task := range client.Task.Query().Order(ent.Desc("title")).AllX(t.Context()) {
			task.Update().SetTicket(2139262887754630731 + sqltype.Base58ID(i)).ExecX(t.Context())
		}

		t.Run("nodes", func(t *testing.T) {
			s.expect(t, `{ node(id: 2139262887754630733) { ... on Task { title parentID } } }`, "{}",
				`{"node":{"title":"a","parentID":"2139262887754630732"}}`)
			s.expect(t, `{ nodes(ids: ["2139262887754630734", "2139262887754630731"]) { id } }`, "{}",
				`{"nodes":[{"id":"2139262887754630734"},{"id":"2139262887754630731"}]}`)
		})
		for _, c := range []struct{ name, args, want string }{
			{"the default order", "", "dbac"},
			{"ordered by title", "orderBy: {field: TITLE}", "abcd"},
			{"ordered by key", "orderBy: {field: ID}", "dbac"},
			{"ordered by key, descending", "orderBy: {field: ID, direction: DESC}", "cabd"},
			{"ordered by an edge field", "orderBy: {field: PARENT}, where: {hasParent: true}", "bca"},
			{"ordered by a Base58 ID", "orderBy: {field: TICKET}", "dcba"},
			{"filtered by key", `where: {idGT: "2139262887754630732"}`, "ac"},
			{"filtered by a list of keys", `where: {idIn: ["2139262887754630732", 2139262887754630734]}`, "bc"},
			{"filtered by an edge field", `where: {parentID: "2139262887754630732"}`, "a"},
		} {
			t.Run(c.name, func(t *testing.T) {
				if got := s.titles(t, c.args); got != c.want {
					t.Errorf("titles = %q, want %q", got, c.want)
				}
			})
		}
	})
}

// titles follows the cursor through pages of one task.
func (s server) titles(t *testing.T, args string) (titles string) {
	t.Helper()
	query := `query($after: Cursor) { tasks(first: 1, after: $after, ` + args + `) { edges { cursor node { title } } } }`
	for variables := "{}"; len(titles) < 10; { // A wrong cursor can go round for ever.
		data, err := s.post(t, query, variables)
		if err != nil {
			t.Fatal(err)
		}
		var page struct {
			Tasks struct {
				Edges []struct {
					Cursor string
					Node   struct{ Title string }
				}
			}
		}
		if err := json.Unmarshal([]byte(data), &page); err != nil {
			t.Fatal(err)
		}
		if len(page.Tasks.Edges) == 0 {
			break
		}
		titles += page.Tasks.Edges[0].Node.Title
		variables = fmt.Sprintf(`{"after":%q}`, page.Tasks.Edges[0].Cursor)
	}
	return titles
}

func TestCursorsKeepEveryKeyType(t *testing.T) {
	for _, id := range []sqltype.ID{0, 7, -1, 12345678901, 2139262887754630731, sqltype.Unset + 1} {
		checkCursor(t, id)
		checkCursor(t, sqltype.Base58ID(id))
		checkCursor(t, keys.MemberID{ID: id})
	}
	for _, data := range []string{"", "\xa1x", "\xa27"} {
		if err := new(sqltype.Base58ID).UnmarshalMsgpack([]byte(data)); !errors.Is(err, sqltype.ErrInvalid) {
			t.Errorf("UnmarshalMsgpack(%q) = %v", data, err)
		}
	}
}

func checkCursor[K entid.Key](t *testing.T, key K) {
	t.Helper()
	var text strings.Builder
	entgql.Cursor[K]{ID: key}.MarshalGQL(&text)
	var back entgql.Cursor[K]
	if err := back.UnmarshalGQL(strings.Trim(text.String(), `"`)); err != nil || back.ID != key {
		t.Errorf("the cursor of %T %[1]v came back as %v, %v", key, back.ID, err)
	}
}
