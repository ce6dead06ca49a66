schema: ["*.graphql"]
exec:
  filename: ../generated/tasks/api/api.go
skip_mod_tidy: true
skip_validation: true # the tests compile it
autobind:
  - github.com/firnid/firn/integration/generated/tasks/ent
models:
  ID:
    model: github.com/firnid/firn/sqltype.ID
  Node:
    model: github.com/firnid/firn/integration/generated/tasks/ent.Noder
  Base58ID:
    model: github.com/firnid/firn/sqltype.Base58ID
  NullID:
    model: github.com/firnid/firn/sqltype.NullID
  MemberID:
    model: github.com/firnid/firn/integration/entid/keys.MemberID
