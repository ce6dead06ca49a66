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

	"github.com/firnid/firn/internal/sqldb"
)

// The table has no column for a server's identity or a zone, and Firn alters no table.
// So they go in rows of their own. No counter's name starts with a space, and with a
// stride of zero, a Firn that does not know these rows lists them but cannot open them.
const (
	metadataPrefix = " firn:"

	// A row for each counter: last_granted is the hash of the server's identity, remainder
	// the largest jump, and random_bits the day's jumps. Its name ends in the hash of the counter's.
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
	identity string // an SQL expression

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

func (t *serverTable) AdvanceOrJump(ctx context.Context, r Request) (g Grant, err error) {
	row := fmt.Sprintf("%s%016x", serverPrefix, hash(r.Name))
	var (
		saved, jump, jumps sql.NullInt64
		dayJumps           int64
	)
	err = t.withLock(ctx, r.Name, func(tx sqldb.Tx, locked Counter) error {
		g = Grant{}
		err := tx.QueryRow(ctx, "SELECT "+t.identity+", MAX(last_granted), MAX(remainder), MAX(random_bits) FROM "+t.quoted()+" WHERE name = ?", row).
			Scan(&g.Server, &saved, &jump, &jumps)
		if err != nil {
			return err
		}
		before := saved.Int64
		if !saved.Valid {
			before = serverHash(cmp.Or(r.Server, g.Server))
		}
		now := before
		if g.Server != "" {
			now = serverHash(g.Server)
		}
		if g.Jump, dayJumps = max(jump.Int64, r.Jump), jumps.Int64; locked.Last < r.Day {
			g.Skipped, dayJumps = dayJumps*min(g.Jump, r.MaxDayJump), 0
		}
		if now != before {
			g.Skipped += min(g.Jump, r.MaxJump)
			if r.Day > 0 {
				dayJumps = min(dayJumps+1, MaxDayJumps)
			}
		}
		if r.N > math.MaxInt64-g.Skipped {
			return ErrExhausted
		}
		g.Counter, err = t.add(ctx, tx, r.Name, locked, r.Floor, r.N+g.Skipped)
		if err == nil && saved.Valid && (now != before || g.Jump != jump.Int64 || dayJumps != jumps.Int64) {
			_, err = tx.Exec(ctx, "UPDATE "+t.quoted()+" SET last_granted = ?, remainder = ?, random_bits = ? WHERE name = ?", now, g.Jump, dayJumps, row)
		}
		return err
	})
	if err == nil && !saved.Valid && g.Server != "" {
		g.Unsaved = t.save(ctx, Counter{Name: row, Last: serverHash(g.Server), Remainder: g.Jump, RandomBits: int(dayJumps)})
	}
	return g, err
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
