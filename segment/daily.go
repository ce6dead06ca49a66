package segment

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/firnid/firn/sqltype"
)

// A daily counter is an ordinary one whose value is date*dayScale + count, and whose
// floor is today's date. So it only rises, whatever the clocks say, and it needs one
// row. dayScale is wider than any count: a write that passes the end of a day does
// not reach the next.
const (
	dayScale   = 100_000_000_000
	maxDigits  = 10
	dateLayout = "20060102"

	// maxClockLead is how long before the store's midnight a host may start a day.
	maxClockLead = time.Hour

	// The default step is one part in dayRanges of a day's IDs, since a restart loses it.
	// Any step is at most one part in dayShare of those left, so that a jump covers several
	// and no process buffers the whole day.
	dayRanges = 1000
	dayShare  = 64
)

// OpenDaily is [Open] with [WithDaily]: its IDs are the date in zone followed by a
// count of so many digits, such as 20270102000042. On Redis, give WithDaily to
// [OpenStore].
func OpenDaily(ctx context.Context, db *sql.DB, name string, zone *time.Location, digits int, opts ...Option) (*Generator, error) {
	return Open(ctx, db, name, append(slices.Clone(opts), WithDaily(zone, digits))...)
}

// A Clock is a Store that can tell its server's time. A daily counter never goes back,
// so on such a store a host whose clock is far ahead may not start a day.
type Clock interface {
	Store
	Now(ctx context.Context) (time.Time, error)
}

// dayStart is the value at which the day of t begins, or zero if there is no zone.
func dayStart(zone *time.Location, t time.Time) int64 {
	if zone == nil {
		return 0
	}
	year, month, day := t.In(zone).Date()
	return int64(year*10_000+int(month)*100+day) * dayScale
}

// checkedDayStart returns today's start, after a look at the store's clock if the
// counter has not reached it.
func (c *counter) checkedDayStart(ctx context.Context) (int64, error) {
	today := dayStart(c.zone, time.Now())
	clock, ok := c.store.(Clock)
	if !ok || today <= c.seen.Load() {
		return today, nil
	}
	now, err := call(ctx, c, func() (time.Time, error) { return clock.Now(ctx) })
	if err == nil && today > dayStart(c.zone, now.Add(maxClockLead)) {
		err = fmt.Errorf("the date is %d on this host and %s on the store; set the clocks right", today/dayScale, now.In(c.zone).Format(dateLayout))
	}
	return today, err
}

// dailyFloor is the value that comes before the serial first.
func dailyFloor(first sqltype.ID, s shape, zone *time.Location) (int64, error) {
	if first <= 1 {
		return 0, nil
	}
	date, count := int64(first)/s.perDay(), int64(first)%s.perDay()
	if _, err := time.Parse(dateLayout, strconv.FormatInt(date, 10)); err != nil || date > dayStart(zone, time.Now())/dayScale {
		return 0, fmt.Errorf("start %d is not a date, today or earlier, followed by %d digits", first, s.digits)
	}
	return date*dayScale + max(count-1, 0), nil
}

// left returns how many IDs a daily counter can still grant today, as far as is known.
func (c *counter) left() int64 { return c.shape.room(c.position()) }

// dropExpired discards the IDs of earlier days. It needs g.lock.
func (g *Generator) dropExpired() {
	if c := g.daily; c != nil {
		today := c.shape.rank(dayStart(c.zone, time.Now()))
		g.buffer.drop(func(r run) bool { return r.last <= today })
	}
}

// exceedsDay returns an error if today cannot give n more IDs. Such a call takes none,
// so it leaves the rest to other processes. It needs g.lock.
func (g *Generator) exceedsDay(n int64) error {
	if c := g.daily; c != nil && n > g.buffer.size+g.inFlight+c.left() {
		return fmt.Errorf("segment: counter %q: %w", c.name, c.shape.exhausted(c.position()))
	}
	return nil
}

const offsetLayout = "-07:00"

// zoneName is the name under which a zone is pinned. A fixed zone goes by its offset,
// because its own name, such as "CST", may mean nothing to another process.
func zoneName(zone *time.Location) string {
	now := time.Now().In(zone)
	if start, end := now.ZoneBounds(); !start.IsZero() || !end.IsZero() {
		return zone.String()
	}
	if _, offset := now.Zone(); offset == 0 {
		return "UTC"
	}
	return now.Format(offsetLayout)
}

// loadZone is the inverse of zoneName.
func loadZone(name string) (*time.Location, error) {
	if t, err := time.Parse(offsetLayout, name); err == nil {
		_, offset := t.Zone()
		return time.FixedZone(name, offset), nil
	}
	if local := zoneName(time.Local); name == "Local" && local != name {
		return nil, fmt.Errorf("%w: it is pinned to the local zone of the host that made it, and this host is in %s", ErrMismatch, local)
	}
	return time.LoadLocation(name)
}

// A Prefix gives IDs a text form: Prefix("INV-") writes INV-20270102000042.
type Prefix string

// Format returns the prefix followed by id in decimal.
func (p Prefix) Format(id sqltype.ID) string { return string(p) + id.String() }

// Parse is the inverse of Format. It ignores white space around text, and the case of
// the prefix.
func (p Prefix) Parse(text string) (sqltype.ID, error) {
	prefix, clean := strings.TrimLeftFunc(string(p), unicode.IsSpace), strings.TrimSpace(text)
	if len(clean) < len(prefix) || !strings.EqualFold(clean[:len(prefix)], prefix) {
		return 0, fmt.Errorf("segment: %.60q does not start with %q", text, string(p))
	}
	id, err := strconv.ParseUint(clean[len(prefix):], 10, 63)
	if err != nil {
		return 0, fmt.Errorf("segment: %.60q does not have an ID in decimal digits after %q", text, string(p))
	}
	return sqltype.ID(id), nil
}
