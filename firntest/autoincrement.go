package firntest

import (
	"math"
	"sync"

	"github.com/firnid/firn/sqltype"
)

// AutoIncrement is a Source for tests that expect the keys of auto-increment. Through
// gormid or entid, it numbers each table from 1, and continues after the largest key
// that the application has set. gormid also queries the table's largest key for it, but
// entid does not, so with Ent it sees no rows from raw SQL. A create that fails still
// uses its key.
//
// Make one for each database. It is safe for concurrent use and never blocks.
type AutoIncrement struct {
	Counter // for fields that are not a primary key

	mu      sync.Mutex
	largest map[string]sqltype.ID // by table
}

var _ sqltype.TableSource = (*AutoIncrement)(nil)

// NewAutoIncrement returns an AutoIncrement whose tables are all empty.
func NewAutoIncrement() *AutoIncrement { return new(AutoIncrement) }

// KeyFor implements [sqltype.TableSource]. It fails only if the key would overflow.
func (a *AutoIncrement) KeyFor(table string, preset sqltype.ID) (sqltype.ID, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	key, largest := preset, a.largest[table]
	if preset == 0 {
		if largest == math.MaxInt64 {
			return 0, errOverflow
		}
		key = largest + 1
	}
	if a.largest == nil {
		a.largest = map[string]sqltype.ID{}
	}
	a.largest[table] = max(largest, key)
	return key, nil
}
