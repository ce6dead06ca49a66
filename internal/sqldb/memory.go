package sqldb

import (
	"context"
	"crypto/rand"
	"database/sql"
	"runtime"
	"sync"
	"weak"
)

// memoryIDs maps a weak.Pointer[sql.DB] to its DB.Memory, so that a pool keeps
// one identity even if it opens several private databases.
var memoryIDs sync.Map

// identifyMemory sets db.Memory if the database has no file. The identity is
// stored in the database, where other pools that share its cache find it.
func (db *DB) identifyMemory(ctx context.Context) error {
	key := weak.Make(db.pool)
	id, known := memoryIDs.Load(key)
	if !known {
		var file string
		err := db.scalar(ctx, `SELECT file FROM pragma_database_list WHERE name = 'main'`, &file)
		if err != nil || file != "" {
			return err
		}
		var stored string
		err = db.Write(ctx, func(tx Tx) error {
			if _, err := tx.Exec(ctx, `CREATE TABLE IF NOT EXISTS firn_memory AS SELECT ? AS id`, rand.Text()); err != nil {
				return err
			}
			return tx.QueryRow(ctx, `SELECT id FROM firn_memory`).Scan(&stored)
		})
		if err != nil {
			return err
		}
		id, _ = memoryIDs.LoadOrStore(key, stored)
		runtime.AddCleanup(db.pool, func(key weak.Pointer[sql.DB]) { memoryIDs.Delete(key) }, key)
	}
	db.Memory = id.(string)
	return nil
}
