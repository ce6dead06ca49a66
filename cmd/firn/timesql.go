package main

import (
	"fmt"
	"time"

	"github.com/firnid/firn/internal/sqldb"
)

// printExpressions prints the layout's Decode and MinID as SQL. The second multiplies
// where it could shift, so that a time past the end cannot wrap round.
func (d *decoder) printExpressions(dialectName string) error {
	dialect, err := sqldb.ParseDialect(dialectName)
	if err != nil {
		return fmt.Errorf("--sql: %w", err)
	}
	l := d.layout
	if l.Tick%time.Millisecond != 0 || l.Epoch.Nanosecond()%1e6 != 0 {
		return fmt.Errorf("--sql needs a tick and an epoch in whole milliseconds, but the layout has %v", l)
	}
	shift, epoch := l.DatacenterBits+l.WorkerBits+l.SequenceBits, l.Epoch.UTC().Format("2006-01-02 15:04:05.000")
	var sql struct {
		Time  string `json:"time"`
		MinID string `json:"min_id"`
	}
	switch tick := l.Tick; dialect {
	case sqldb.Postgres:
		sql.Time = fmt.Sprintf("(timestamptz '%s+00' + (id >> %d) * interval '%d ms')", epoch, shift, tick.Milliseconds())
		sql.MinID = fmt.Sprintf("((extract(epoch FROM t) * 1000000)::bigint - (%d)) / %d", l.Epoch.UnixMicro(), tick.Microseconds())
	case sqldb.MySQL:
		sql.Time = fmt.Sprintf("TIMESTAMPADD(MICROSECOND, (id >> %d) * %d, TIMESTAMP '%s')", shift, tick.Microseconds(), epoch)
		sql.MinID = fmt.Sprintf("TIMESTAMPDIFF(MICROSECOND, '%s', t) DIV %d", epoch, tick.Microseconds())
	case sqldb.SQLite:
		sql.Time = fmt.Sprintf("strftime('%%Y-%%m-%%d %%H:%%M:%%f', ((id >> %d) * %d + %d) / 1000.0, 'unixepoch')", shift, tick.Milliseconds(), l.Epoch.UnixMilli())
		sql.MinID = fmt.Sprintf("CAST(round((julianday(t) - julianday('%s')) * 86400000) AS INTEGER) / %d", epoch, tick.Milliseconds())
	}
	sql.MinID = fmt.Sprintf("(%s * %d)", sql.MinID, int64(1)<<shift)
	if d.json {
		return printJSON(sql)
	}
	_, err = fmt.Printf("-- The time of the key id\n%s\n-- The first key of the time t\n%s\n", sql.Time, sql.MinID)
	return err
}
