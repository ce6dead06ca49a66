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
