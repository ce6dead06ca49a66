version: "2"
sql:
  - engine: postgresql
    schema: schema.sql
    queries: query.sql
    gen:
      go:
        package: sqlcdb
        out: ../../../generated/sqlcdb
        sql_package: pgx/v5
        overrides:
          - {column: "*.id", go_type: github.com/firnid/firn/sqltype.ID}
          - {column: records.coupon, go_type: github.com/firnid/firn/sqltype.NullID}
          - {column: records.short, go_type: github.com/firnid/firn/sqltype.Base58ID}
          - {column: records.parent, go_type: {import: github.com/firnid/firn/sqltype, type: ID, pointer: true}}
          - {column: records.typed, go_type: github.com/firnid/firn/integration/sqltype/keys.ShopID}
          - {column: records.owner, go_type: github.com/firnid/firn/integration/sqltype/keys.UserID}
