package segment

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firnid/firn/internal/health"
	"github.com/firnid/firn/internal/sqldb"
)

// The table has no column for a server's identity or a zone, and Firn alters no table.
// So they go in rows of their own. No counter's name starts with a space, so a Firn
// that does not know these rows lists them but cannot open them.
const (
	metadataPrefix = " firn:"

	// A row for each counter: last_granted is the hash of the server's identity, stride its birth or zero,
	// remainder the largest jump, and random_bits the day's jumps. Its name ends in the hash of the counter's.
	serverPrefix = metadataPrefix + "server:"

	// A row for each zone, whose name ends in the zone's: last_granted is the hash of
	// that. A daily counter has the hash as its remainder, and -digits as its stride.
	zonePrefix = metadataPrefix + "zone:"
)

// hash returns 63 bits.
func hash(text string) int64 {
	sum := sha256.Sum256([]byte(text))
	return int64(binary.BigEndian.Uint64(sum[:]) >> 1)
}

// serverHash fits even a column that was made too narrow, where a value that was cut
// down would be a new server at every write.
func serverHash(identity string) int64 { return hash(identity) >> 32 }

// encodeDaily returns the rows that store c.
func encodeDaily(c Counter) []Counter {
	if c.Digits == 0 {
		return []Counter{c}
	}
	c.Stride, c.Remainder = -int64(c.Digits), hash(c.Zone)
	return []Counter{{Name: zonePrefix + c.Zone, Last: c.Remainder}, c}
}

// decodeDaily is the inverse of encodeDaily. It reads each zone's row once.
func (t *sqlTable) decodeDaily(ctx context.Context, tx sqldb.Tx, counters []Counter) error {
	rows := map[int64]string{}
	for i := range counters {
		c := &counters[i]
		if c.Stride >= 0 {
			continue
		}
		row, known := rows[c.Remainder]
		if !known {
			err := tx.QueryRow(ctx, "SELECT name FROM "+t.quoted()+" WHERE last_granted = ? AND name LIKE ?", c.Remainder, zonePrefix+"%").Scan(&row)
			if errors.Is(err, sql.ErrNoRows) {
				return fmt.Errorf("%w: counter %q is damaged: the row %q of its zone is missing", ErrMismatch, c.Name, zonePrefix+"…")
			} else if err != nil {
				return err
			}
			rows[c.Remainder] = row
		}
		c.Stride, c.Remainder, c.Digits, c.Zone = 1, 0, int(-c.Stride), strings.TrimPrefix(row, zonePrefix)
	}
	return nil
}

// serverTable is a Jumper in Firn's own table on a database server.
type serverTable struct {
	*sqlTable
	identity string // the columns of an sqldb.Identity

	// refusal is the last failure to insert a server's row. An account may lack the
	// right, and should not be refused again at every write.
	refusal atomic.Pointer[refusal]
}

type refusal struct {
	err error
	at  time.Time
}

func newServerTable(ctx context.Context, t *sqlTable) (Jumper, error) {
	identity, err := t.db.Identity(ctx, t.table)
	return &serverTable{sqlTable: t, identity: identity}, err
}

func serverRow(counter string) string { return fmt.Sprintf("%s%016x", serverPrefix, hash(counter)) }

// Get tells a deleted counter from a new one, by its server's row.
func (t *serverTable) Get(ctx context.Context, name string) (Counter, error) {
	c, err := t.sqlTable.Get(ctx, name)
	if !errors.Is(err, ErrNotFound) || sqldb.IsMissingTable(err) {
		return c, err
	}
	if _, err := t.sqlTable.Get(ctx, serverRow(name)); err != nil {
		return c, err
	}
	if c, err = t.sqlTable.Get(ctx, name); errors.Is(err, ErrNotFound) { // Another process may have just made both.
		err = fmt.Errorf("%w: %w", err, health.ErrDeleted)
	}
	return c, err
}

func (t *serverTable) AdvanceOrJump(ctx context.Context, r Request) (g Grant, err error) {
	var saved, next Counter // the server's row; a saved one has a name
	err = t.withLock(ctx, r.Name, func(tx sqldb.Tx, locked Counter) error {
		var id sqldb.Identity
		// The aggregates give a row even if there is none.
		err := tx.QueryRow(ctx, "SELECT "+t.identity+", COALESCE(MAX(name), ''), COALESCE(MAX(last_granted), 0), COALESCE(MAX(stride), 0), "+
			"COALESCE(MAX(remainder), 0), COALESCE(MAX(random_bits), 0) FROM "+t.quoted()+" WHERE name = ?", serverRow(r.Name)).
			Scan(append(id.Fields(), &saved.Name, &saved.Last, &saved.Stride, &saved.Remainder, &saved.RandomBits)...)
		if err != nil {
			return err
		}
		if saved.Name == "" {
			saved.Last = serverHash(cmp.Or(r.Server, id.Text))
		}
		var jumps int
		next, jumps = meet(saved, id)
		g = Grant{Server: id.Text, Jump: max(saved.Remainder, r.Jump)}
		if next.Remainder = g.Jump; locked.Last < r.Day {
			g.Skipped, next.RandomBits = int64(saved.RandomBits)*min(g.Jump, r.MaxDayJump), 0
		}
		if r.Day > 0 {
			next.RandomBits = min(next.RandomBits+jumps, MaxDayJumps)
		}
		for range jumps {
			g.Skipped += min(g.Jump, r.MaxJump, math.MaxInt64-g.Skipped)
		}
		if r.N > math.MaxInt64-g.Skipped {
			return ErrExhausted
		}
		g.Counter, err = t.add(ctx, tx, r.Name, locked, r.Floor, r.N+g.Skipped)
		if err == nil && saved.Name != "" && next != saved {
			_, err = tx.Exec(ctx, "UPDATE "+t.quoted()+" SET last_granted = ?, stride = ?, remainder = ?, random_bits = ? WHERE name = ?",
				next.Last, next.Stride, next.Remainder, next.RandomBits, next.Name)
		}
		return err
	})
	if err == nil && saved.Name == "" && g.Server != "" {
		next.Name = serverRow(r.Name)
		g.Unsaved = t.save(ctx, next)
	}
	return g, err
}

// meet returns a server's row as it should be after a write on the server id, and how many
// jumps that write must make. A server that has only been through a recovery makes two: it can
// be an old primary, whose replica made the first jump and issued the numbers after it.
func meet(row Counter, id sqldb.Identity) (_ Counter, jumps int) {
	if id.Text == "" {
		return row, 0
	}
	text := serverHash(id.Text)
	replaced, birth := id.Birth().Compare(sqldb.Birth(row.Stride), text != row.Last)
	switch row.Stride = int64(birth); {
	case !replaced: // The text stays, for older releases that compare only that.
		return row, 0
	case text == row.Last:
		return row, 2
	}
	row.Last = text
	return row, 1
}

// save inserts a server's row, in a write of its own because it may fail.
func (t *serverTable) save(ctx context.Context, row Counter) error {
	if last := t.refusal.Load(); last != nil && time.Since(last.at) < time.Minute {
		return last.err
	}
	err := t.insert(ctx, row)
	if err != nil && ctx.Err() == nil {
		t.refusal.Store(&refusal{err, time.Now()})
	}
	return err
}
