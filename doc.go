// Package firn gives GORM and Ent applications 64-bit primary keys that never collide.
// This package has no code; it is a tour of the ones that do.
//
// # Issuing IDs
//
// A generator is opened once, on your database, and shared by the whole process.
//
//   - [github.com/firnid/firn/assigner] issues snowflake IDs, which sort by time. It leases a
//     worker number for a span of time from a table, so uniqueness depends on no clock.
//   - [github.com/firnid/firn/snowflake] chooses how an ID's bits are split, and decodes IDs.
//   - [github.com/firnid/firn/segment] issues short, dense numbers from a counter instead.
//
// Their subpackages keep leases and counters in Redis and other stores.
//
// # Filling keys
//
// Either kind of generator is a [github.com/firnid/firn/sqltype.Source], which you pass to your ORM.
//
//   - [github.com/firnid/firn/gormid] is a GORM plugin.
//   - [github.com/firnid/firn/entid] is a mixin and a hook for Ent, with an extension for its generator.
//
// # Sending IDs to clients
//
//   - [github.com/firnid/firn/sqltype] has the ID type. It is a BIGINT in SQL and a string in
//     JSON, so JavaScript cannot round it.
//   - [github.com/firnid/firn/opaque] encrypts IDs into tokens that reveal nothing.
//
// # Testing and tools
//
// [github.com/firnid/firn/firntest] has a source that needs no database, and a check for numbers
// that JavaScript would round. The module github.com/firnid/firn/cmd has two commands: firn, which
// checks a database and decodes and serves IDs, and firnvet, which finds code that loses digits.
package firn
