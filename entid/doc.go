// Package entid gives Ent entities keys from a [sqltype.Source].
//
// List a mixin in each schema, open the client with [OpenDB] or [Wrap], and
// install [Hook] on it:
//
//	client := ent.NewClient(ent.Driver(entid.OpenDB(dialect.Postgres, db)))
//	client.Use(entid.Hook(ids))
//
// With [Mixin] the key is a [sqltype.ID], which is a string in JSON; declare
// edge fields with [Field]. With [IntMixin] it is a plain int, as Ent's own keys
// are, so an existing application keeps its types.
package entid
