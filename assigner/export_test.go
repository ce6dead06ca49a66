package assigner

import (
	"context"
	"database/sql"
)

// OpenSQLStore returns the store that Open would lease from.
func OpenSQLStore(ctx context.Context, db *sql.DB) (Store, error) {
	return openSQL(ctx, db, sqlConfig{})
}
