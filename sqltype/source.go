package sqltype

import "context"

// A Source issues IDs that it never repeats. Implementations are safe for
// concurrent use, and ctx bounds only the time that a call spends waiting.
type Source interface {
	// Next returns one new ID.
	Next(ctx context.Context) (ID, error)

	// Fill puts a new ID in every element of dst. After an error, use none of them.
	Fill(ctx context.Context, dst []ID) error
}

// A TableSource is a Source that numbers each table by itself, as auto-increment
// does, and so needs to see the keys that an application sets. firntest has one.
type TableSource interface {
	Source

	// KeyFor returns the primary key of a new row: preset if that is not zero, or else
	// the table's next key. gormid and entid call it for each row, in place of Next and
	// Fill, and perhaps inside a transaction, so it must not use the database.
	KeyFor(table string, preset ID) (ID, error)
}
