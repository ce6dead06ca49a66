package entgql_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/http/httptest"
	"testing"

	"entgo.io/contrib/entgql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/transport"

	"github.com/firnid/firn/integration/entid/keys"
	"github.com/firnid/firn/integration/generated/tasks/api"
	"github.com/firnid/firn/integration/generated/tasks/ent"
	"github.com/firnid/firn/integration/generated/tasks/ent/task"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) { testdb.Main(m) }

type resolver struct{ client *ent.Client }

func (r resolver) Query() api.QueryResolver       { return r }
func (r resolver) Mutation() api.MutationResolver { return r }

func (r resolver) Node(ctx context.Context, id sqltype.ID) (ent.Noder, error) {
	return r.client.Noder(ctx, id, ent.WithFixedNodeType(task.Table))
}

func (r resolver) Nodes(ctx context.Context, ids []sqltype.ID) ([]ent.Noder, error) {
	return r.client.Noders(ctx, ids, ent.WithFixedNodeType(task.Table))
}

func (r resolver) Tasks(ctx context.Context, after *ent.Cursor, first *int, before *ent.Cursor, last *int, order *ent.TaskOrder, where *ent.TaskWhereInput) (*ent.TaskConnection, error) {
	return r.client.Task.Query().Paginate(ctx, after, first, before, last, ent.WithTaskOrder(order), ent.WithTaskFilter(where.Filter))
}

func (resolver) CreateTask(ctx context.Context, input ent.CreateTaskInput) (*ent.Task, error) {
	return ent.FromContext(ctx).Task.Create().SetInput(input).Save(ctx)
}

func (resolver) ID(_ context.Context, v sqltype.ID) (sqltype.ID, error)            { return v, nil }
func (resolver) Ids(_ context.Context, v []sqltype.ID) ([]sqltype.ID, error)       { return v, nil } //nolint:revive // gqlgen chose the name.
func (resolver) Optional(_ context.Context, v *sqltype.ID) (*sqltype.ID, error)    { return v, nil }
func (resolver) Member(_ context.Context, v keys.MemberID) (*keys.MemberID, error) { return &v, nil }

func (resolver) Nullable(_ context.Context, v *sqltype.NullID) (*sqltype.NullID, error) {
	return v, nil
}

func (resolver) Base58(_ context.Context, v sqltype.Base58ID) (sqltype.Base58ID, error) {
	return v, nil
}

type server struct{ http.Handler }

// newServer serves the client's tasks, or with a nil client only the echoes.
func newServer(client *ent.Client) server {
	s := handler.New(api.NewExecutableSchema(api.Config{Resolvers: resolver{client}}))
	s.AddTransport(transport.POST{})
	if client != nil {
		s.Use(entgql.Transactioner{TxOpener: client})
	}
	return server{s}
}

// post returns the JSON of a query's data, or its first error. The variables
// are JSON too, so that no number passes through a float on its way.
func (s server) post(t *testing.T, query, variables string) (string, error) {
	t.Helper()
	body, err := json.Marshal(map[string]any{"query": query, "variables": json.RawMessage(variables)})
	if err != nil {
		t.Fatal(err)
	}
	request := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "/", bytes.NewReader(body))
	request.Header.Set("Content-Type", "application/json")
	recorder := httptest.NewRecorder()
	s.ServeHTTP(recorder, request)

	var reply struct {
		Data   json.RawMessage
		Errors []struct{ Message string }
	}
	if err := json.Unmarshal(recorder.Body.Bytes(), &reply); err != nil {
		t.Fatalf("reply %s: %v", recorder.Body, err)
	}
	if len(reply.Errors) > 0 {
		return "", errors.New(reply.Errors[0].Message)
	}
	return string(reply.Data), nil
}

func (s server) expect(t *testing.T, query, variables, want string) {
	t.Helper()
	if got, err := s.post(t, query, variables); got != want {
		t.Errorf("%s with %s\n got %s, %v\nwant %s", query, variables, got, err, want)
	}
}
