//go:build ignore

// This program serves a user and three orders over GraphQL, until its input ends. Its
// arguments are Ent's dialect, a driver and a DSN, and it prints its address.
package main

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"strings"

	entsql "entgo.io/ent/dialect/sql"
	"github.com/99designs/gqlgen/graphql"
	"github.com/99designs/gqlgen/graphql/handler"
	"github.com/99designs/gqlgen/graphql/handler/transport"
	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"
	_ "github.com/mattn/go-sqlite3"

	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/integration/entgql/shop/keys"

	"shop/api"
	"shop/ent"
	"shop/ent/order"
	"shop/ent/user"
)

type resolver struct{ client *ent.Client }

func (r resolver) Query() api.QueryResolver { return r }

func (r resolver) Node(ctx context.Context, id string) (ent.Noder, error) {
	prefix, _, _ := strings.Cut(id, "_")
	table := map[string]string{"ord": order.Table, "usr": user.Table}[prefix]
	return r.client.Noder(ctx, id, ent.WithFixedNodeType(table))
}

// Nodes does not call Noders, which cannot match keys of several types with its arguments.
func (r resolver) Nodes(ctx context.Context, ids []string) ([]ent.Noder, error) {
	nodes := make([]ent.Noder, len(ids))
	for i, id := range ids {
		var err error
		if nodes[i], err = r.Node(ctx, id); err != nil {
			graphql.AddError(ctx, err)
		}
	}
	return nodes, nil
}

func (r resolver) Orders(ctx context.Context, after *ent.Cursor, first *int, before *ent.Cursor, last *int, where *ent.OrderWhereInput) (*ent.OrderConnection, error) {
	return r.client.Order.Query().Paginate(ctx, after, first, before, last, ent.WithOrderFilter(where.Filter))
}

func main() {
	db, err := sql.Open(os.Args[2], os.Args[3])
	if err != nil {
		log.Fatal(err)
	}
	ctx, client := context.Background(), ent.NewClient(ent.Driver(entsql.OpenDB(os.Args[1], db)))
	ids := firntest.NewCounter(2139262887754630731)
	client.Use(entid.HookOf[keys.UserID](ids), entid.HookOf[keys.OrderID](ids))
	if err := client.Schema.Create(ctx); err != nil {
		log.Fatal(err)
	}
	buyer := client.User.Create().SaveX(ctx)
	client.Order.MapCreateBulk(make([]int, 2), func(c *ent.OrderCreate, _ int) { c.SetUser(buyer) }).ExecX(ctx)
	client.Order.Create().SetUserID(client.User.Query().OnlyIDX(ctx)).ExecX(ctx)

	server := handler.New(api.NewExecutableSchema(api.Config{Resolvers: resolver{client}}))
	server.AddTransport(transport.POST{})
	fmt.Println(httptest.NewServer(server).URL)
	_, _ = io.Copy(io.Discard, os.Stdin)
}
