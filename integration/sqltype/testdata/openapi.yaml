openapi: 3.0.3
info: {title: Records, version: "1"}
paths:
  /records/{id}/{short}/{typed}/{owner}:
    post:
      operationId: echo
      parameters:
        - {in: path, name: id, required: true, schema: {$ref: "#/components/schemas/ID"}}
        - {in: path, name: short, required: true, schema: {$ref: "#/components/schemas/Base58ID"}}
        - {in: path, name: typed, required: true, schema: {$ref: "#/components/schemas/ShopID"}}
        - {in: path, name: owner, required: true, schema: {$ref: "#/components/schemas/UserID"}}
        - {in: query, name: parent, schema: {$ref: "#/components/schemas/ID"}}
        - {in: query, name: link, schema: {$ref: "#/components/schemas/Base58ID"}}
        - {in: query, name: shop, schema: {$ref: "#/components/schemas/ShopID"}}
        - {in: query, name: user, schema: {$ref: "#/components/schemas/UserID"}}
        - {in: query, name: coupon, schema: {$ref: "#/components/schemas/NullID"}}
        - {in: query, name: ids, schema: {type: array, items: {$ref: "#/components/schemas/ID"}}}
        - {in: query, name: links, schema: {type: array, items: {$ref: "#/components/schemas/Base58ID"}}}
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Record"}
      responses:
        "204": {description: Received}
components:
  schemas:
    ID:
      type: string
      x-go-type: sqltype.ID
      x-go-type-import: {path: github.com/firnid/firn/sqltype}
    Base58ID:
      type: string
      x-go-type: sqltype.Base58ID
    NullID:
      type: string
      x-go-type: sqltype.NullID
    ShopID:
      type: string
      x-go-type: keys.ShopID
      x-go-type-import: {path: github.com/firnid/firn/integration/sqltype/keys}
    UserID:
      type: string
      x-go-type: keys.UserID
    Record:
      type: object
      required: [id, short, coupon, typed, owner]
      properties:
        id: {$ref: "#/components/schemas/ID"}
        short: {$ref: "#/components/schemas/Base58ID"}
        parent: {$ref: "#/components/schemas/ID"}
        coupon: {$ref: "#/components/schemas/NullID"}
        typed: {$ref: "#/components/schemas/ShopID"}
        owner: {$ref: "#/components/schemas/UserID"}
