schema: [ent.graphql]
exec:
  filename: api/api.go
skip_mod_tidy: true
skip_validation: true
autobind: [shop/ent]
models:
  ID:
    model:
      - github.com/99designs/gqlgen/graphql.ID
      - github.com/firnid/firn/integration/entgql/shop/keys.OrderID
      - github.com/firnid/firn/integration/entgql/shop/keys.UserID
  Node:
    model: shop/ent.Noder
