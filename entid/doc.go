// Package entid gives Ent entities keys from a [sqltype.Source].
//
// List a mixin in each schema, and install [Hook] on the client:
//
//	client.Use(entid.Hook(ids))
//
// With [Mixin] the key is a [sqltype.ID], which is a string in JSON; declare
// edge fields with [Field]. With [IntMixin] it is a plain int, as Ent's own keys
// are, so an existing application keeps its types.
//
// For integer keys or upserts, generate the client with
// [github.com/firnid/firn/entid/extension]. It works with any driver.
package entid
