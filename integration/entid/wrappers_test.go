package entid_test

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"entgo.io/ent/dialect"
	entsql "entgo.io/ent/dialect/sql"
)

// This file has drivers of the kinds that applications put around Ent's.

// A rewriter changes the text of statements, as tracing drivers do.
type rewriter struct {
	dialect.Driver
	rewrite func(string) string
}

func commenting(d dialect.Driver) dialect.Driver {
	return rewriter{d, func(query string) string { return "/* it's a trace? */ " + query + " /* ), ($1 */ -- end" }}
}

// recording appends each statement to log.
func recording(d dialect.Driver, log *[]string) dialect.Driver {
	return rewriter{d, func(query string) string {
		*log = append(*log, strings.NewReplacer("`", "", `"`, "").Replace(query))
		return query
	}}
}

func (r rewriter) Exec(ctx context.Context, query string, args, v any) error {
	return r.Driver.Exec(ctx, r.rewrite(query), args, v)
}

func (r rewriter) Query(ctx context.Context, query string, args, v any) error {
	return r.Driver.Query(ctx, r.rewrite(query), args, v)
}

func (r rewriter) Tx(ctx context.Context) (dialect.Tx, error) {
	tx, err := r.Driver.Tx(ctx)
	return rewriterTx{tx, r.rewrite}, err
}

type rewriterTx struct {
	dialect.Tx
	rewrite func(string) string
}

func (r rewriterTx) Exec(ctx context.Context, query string, args, v any) error {
	return r.Tx.Exec(ctx, r.rewrite(query), args, v)
}

func (r rewriterTx) Query(ctx context.Context, query string, args, v any) error {
	return r.Tx.Query(ctx, r.rewrite(query), args, v)
}

// A splitter sends each SELECT outside a transaction to a replica.
type splitter struct {
	dialect.Driver
	replica dialect.Driver
}

func (s splitter) Query(ctx context.Context, query string, args, v any) error {
	if strings.HasPrefix(query, "SELECT") {
		return s.replica.Query(ctx, query, args, v)
	}
	return s.Driver.Query(ctx, query, args, v)
}

// A router sends statements to the driver that their context has under the key tenant{}.
type (
	router struct{ dialect.Driver }
	tenant struct{}
)

func tenantOf(ctx context.Context) dialect.Driver { return ctx.Value(tenant{}).(dialect.Driver) }

func (router) Exec(ctx context.Context, query string, args, v any) error {
	return tenantOf(ctx).Exec(ctx, query, args, v)
}

func (router) Query(ctx context.Context, query string, args, v any) error {
	return tenantOf(ctx).Query(ctx, query, args, v)
}

func (router) Tx(ctx context.Context) (dialect.Tx, error) { return tenantOf(ctx).Tx(ctx) }

// A reverser gives the keys from RETURNING in reverse, as a distributed database may.
// It is its own transaction, which it never rolls back.
type reverser struct{ dialect.Driver }

func (r reverser) Tx(context.Context) (dialect.Tx, error) { return dialect.NopTx(r), nil }

func (r reverser) Query(ctx context.Context, query string, args, v any) error {
	if err := r.Driver.Query(ctx, query, args, v); err != nil || !strings.Contains(query, "RETURNING") {
		return err
	}
	rows := v.(*entsql.Rows)
	var keys []any
	err := entsql.ScanSlice(rows, &keys)
	if err != nil {
		return err
	}
	slices.Reverse(keys)
	selects := make([]string, len(keys))
	for i, key := range keys {
		selects[i] = fmt.Sprint("SELECT ", key)
	}
	return r.Driver.Query(ctx, strings.Join(selects, " UNION ALL "), []any{}, v)
}
