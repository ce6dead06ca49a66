//go:build go1.25

package segment_test

import (
	"context"
	"math/rand/v2"
	"strconv"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// Fake time starts at midnight UTC on 2000-01-01.

func zone(t *testing.T, name string) *time.Location {
	t.Helper()
	z, err := time.LoadLocation(name)
	check(t, err)
	return z
}

func TestCountRestartsAtMidnightInTheZone(t *testing.T) {
	for _, cache := range []segment.Option{segment.WithStep(100), segment.WithoutCache()} {
		synctest.Test(t, func(t *testing.T) {
			g := open(t, newFakeStore(), segment.WithDaily(zone(t, "Asia/Shanghai"), 6), cache)
			wantNext(t, g, 20000101_000001)
			time.Sleep(16*time.Hour - time.Nanosecond)
			wantNext(t, g, 20000101_000002)
			time.Sleep(time.Nanosecond)
			wantNext(t, g, 20000102_000001)
			if s := g.Status(); s.Issued != 3 {
				t.Errorf("got %+v", s)
			}
			wantErr(t, errOf(g.NextRange(t.Context())), nil, "daily")
		})
	}
}

func TestNewDaysRangeIsFetchedBeforeAnyCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(24*time.Hour - 3*time.Second)
		g := open(t, newFakeStore(), segment.WithDaily(time.UTC, 4))
		time.Sleep(3 * time.Second)
		synctest.Wait()
		if s := g.Status(); s.Reserve != 10 {
			t.Errorf("got %+v", s)
		}
	})
}

func TestChangeOfSummerTimeRepeatsNoSerial(t *testing.T) {
	for _, c := range []struct{ zone, at string }{
		{"America/St_Johns", "2000-10-29T02:31:00Z"},  // back from 00:01 to 23:01 the day before
		{"America/Sao_Paulo", "2000-10-08T03:00:00Z"}, // a day with no midnight
		{"America/Sao_Paulo", "2000-02-27T02:00:00Z"}, // back from midnight to 23:00
	} {
		synctest.Test(t, func(t *testing.T) {
			change, err := time.Parse(time.RFC3339, c.at)
			check(t, err)
			time.Sleep(time.Until(change) - 10*time.Minute)
			z, store := zone(t, c.zone), newFakeStore()
			g, issued, latest := open(t, store, segment.WithDaily(z, 6)), map[sqltype.ID]bool{}, ""
			for range 200 {
				restarted := open(t, store, segment.WithDaily(z, 6), segment.WithStep(2))
				latest = max(latest, time.Now().In(z).Format("20060102"))
				for _, id := range append(take(t, g, 1), take(t, restarted, 1)...) {
					if issued[id] || id.String()[:8] != latest {
						t.Fatalf("%d at %v", id, time.Now().In(z))
					}
					issued[id] = true
				}
				check(t, restarted.Close())
				time.Sleep(30 * time.Second)
			}
		})
	}
}

// A skewed store lets a process with another zone in, which is a wrong clock in effect.
type skewed struct {
	segment.Store
	zone string
}

func (s skewed) Get(ctx context.Context, name string) (segment.Counter, error) {
	return s.Advance(ctx, name, 0, 0)
}

func (s skewed) Advance(ctx context.Context, name string, floor, n int64) (segment.Counter, error) {
	c, err := s.Store.Advance(ctx, name, floor, n)
	c.Zone = s.zone
	return c, err
}

func TestClocksThatDisagreeRepeatNoSerial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, random := newFakeStore(), rand.New(rand.NewPCG(1, 0))
		var hosts []*segment.Generator
		for _, hours := range []int{-9, 1, 5} {
			z := time.FixedZone("", hours*3600)
			hosts = append(hosts, open(t, skewed{store, time.Now().In(z).Format("-07:00")}, segment.WithDaily(z, 4)))
		}
		issued, last := map[sqltype.ID]bool{}, make([]sqltype.ID, len(hosts))
		for range 500 {
			i := random.IntN(len(hosts))
			for _, id := range take(t, hosts[i], 1+random.IntN(15)) {
				if issued[id] || id <= last[i] || id%10_000 == 0 {
					t.Fatalf("host %d issued %d after %d", i, id, last[i])
				}
				issued[id], last[i] = true, id
			}
			time.Sleep(6 * time.Minute)
		}
	})
}

// A store whose clock is stuck at the start of fake time.
type stoppedClock struct{ *fakeStore }

func (stoppedClock) Now(context.Context) (time.Time, error) {
	return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC), nil
}

func TestHostFarAheadOfTheStoreStartsNoDay(t *testing.T) {
	store, daily := stoppedClock{newFakeStore()}, segment.WithDaily(time.UTC, 6)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(366 * 24 * time.Hour)
		wantErr(t, errOf(segment.OpenStore(t.Context(), store, "orders", daily)), nil, "20010101 on this host and 20000101 on the store")
	})
	synctest.Test(t, func(t *testing.T) { wantNext(t, open(t, store, daily), 20000101_000001) })
}

func TestDayThatRunsOutIsAnErrorUntilMidnight(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const words = "day 20000101 has run out of its 2 digits"
		time.Sleep(23*time.Hour + 50*time.Minute)
		store, daily := newFakeStore(), segment.WithDaily(time.UTC, 2)
		g, other := open(t, store, daily, segment.WithStep(1000)), open(t, store, daily, segment.WithoutCache())

		wantErr(t, g.Fill(t.Context(), make([]sqltype.ID, 100)), segment.ErrExhausted, words)
		wantNext(t, other, 20000101_02) // Neither that call nor the step took the day.
		if ids := take(t, g, 98); ids[97] != 20000101_99 {
			t.Errorf("the day ended at %d", ids[97])
		}
		start, late := time.Now(), open(t, store, daily)
		for _, g := range []*segment.Generator{g, other, late} {
			wantErr(t, errOf(g.Next(t.Context())), segment.ErrExhausted, words)
		}
		if wantErr(t, late.Status().Err, segment.ErrExhausted, words); time.Since(start) > 0 {
			t.Errorf("the calls waited for %v", time.Since(start))
		}

		check(t, late.Close())
		check(t, other.Close())
		time.Sleep(11 * time.Minute)
		if wantNext(t, g, 20000102_01); !g.Status().Healthy {
			t.Errorf("got %+v", g.Status())
		}
	})
}

func TestDailyCounterJumpsWithinItsDay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, daily := newFakeStore(), segment.WithDaily(time.UTC, 4)
		check(t, open(t, store, daily).Close())
		promoted := store.Replica()
		time.Sleep(24 * time.Hour)
		wantNext(t, open(t, store, daily), 20000102_0001) // The day's first write is lost.

		check(t, errOf(segment.Create(t.Context(), promoted, "orders", daily, quiet)))
		wantNext(t, open(t, promoted, daily), 20000102_0626)
	})
}

// Each server is promoted from the one before, which runs on past midnight.
func TestSplitBrainThatPassesMidnightRepeatsNoSerial(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, daily := newFakeStore(), segment.WithDaily(time.UTC, 4)
		var sides []*segment.Generator
		for range 3 {
			sides, store = append(sides, open(t, store, daily, quiet)), store.Replica()
		}
		time.Sleep(24 * time.Hour)
		for i, first := range []sqltype.ID{20000102_0001, 20000102_0626, 20000102_1251} {
			wantNext(t, sides[i], first)
		}
		// This replica has seen yesterday's three servers, and none of today's writes.
		wantNext(t, open(t, store, daily, quiet), 20000102_1876)
		time.Sleep(24 * time.Hour)
		wantNext(t, sides[2], 20000103_0001)
	})
}

func TestDailySettingsArePinned(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, china := newFakeStore(), time.FixedZone("CST", 8*3600)
		c, err := segment.Create(t.Context(), store, "orders", segment.WithDaily(china, 4), segment.WithStart(20000101_0500))
		if err != nil || c.Zone != "+08:00" || c.Left() != 9500 {
			t.Fatalf("got %+v, %v", c, err)
		}
		for _, other := range []segment.Option{quiet, segment.WithDaily(china, 5), segment.WithDaily(time.UTC, 4)} {
			wantErr(t, errOf(segment.OpenStore(t.Context(), store, "orders", other)), segment.ErrMismatch, "4 digits in zone +08:00")
		}
		g := open(t, store, segment.WithExistingCounter())
		wantNext(t, g, 20000101_0500)
		time.Sleep(16 * time.Hour)
		if wantNext(t, g, 20000102_0001); c.Left() != 9999 {
			t.Errorf("%d are left on the next day", c.Left())
		}
	})
}

// A service in a container would otherwise change the date at midnight UTC.
func TestAnotherHostsLocalZoneIsNotTakenForUTC(t *testing.T) {
	if start, _ := time.Now().ZoneBounds(); !start.IsZero() {
		t.Skip("this host's zone is not fixed")
	}
	store := newFakeStore()
	check(t, store.Create(t.Context(), segment.Counter{Name: "invoices", Stride: 1, Digits: 6, Zone: "Local"}))
	wantErr(t, errOf(segment.OpenStore(t.Context(), store, "invoices", segment.WithExistingCounter())), segment.ErrMismatch, "local zone")
}

func TestBadDailyInputIsRefused(t *testing.T) {
	daily := segment.WithDaily(time.UTC, 4)
	for words, opts := range map[string][]segment.Option{
		"zone is nil":              {segment.WithDaily(nil, 4)},
		"0 digits":                 {segment.WithDaily(time.UTC, 0)},
		"11 digits":                {segment.WithDaily(time.UTC, 11)},
		"cannot have a remainder":  {daily, segment.WithRemainder(0, 2)},
		"remainder or random bits": {daily, segment.WithRandomBits(1)},
		"start 500 is not a date":  {daily, segment.WithStart(500)},
		"start 200001320001":       {daily, segment.WithStart(20000132_0001)},
		"today or earlier":         {daily, segment.WithStart(29990101_0001)},
		"jump -1":                  {segment.WithJump(-1)},
	} {
		store := newFakeStore()
		wantErr(t, errOf(segment.OpenStore(t.Context(), store, "orders", opts...)), nil, words)
		wantErr(t, errOf(store.Get(t.Context(), "orders")), segment.ErrNotFound, "")
	}
}

func TestPrefixReadsWhatItWrites(t *testing.T) {
	for _, prefix := range []segment.Prefix{"", "INV-", "No. ", " A", "订单", "2027"} {
		for _, id := range []sqltype.ID{1, 20270102_000042, 1<<63 - 1} {
			if got, err := prefix.Parse("\u00a0" + prefix.Format(id) + "\r\n"); got != id {
				t.Errorf("%q and %d gave %d, %v", prefix, id, got, err)
			}
		}
	}
	for _, text := range []string{"", "INV", "INV-", "ORD-1", "1", "INV--1", "INV-+1", "INV- 1", "INV-1_0", "INV-1.0", "INV-9223372036854775808"} {
		wantErr(t, errOf(segment.Prefix("INV-").Parse(text)), nil, strconv.Quote(text))
	}
}
