package migrations

import (
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

// maxSafe is the largest integer that JavaScript reads exactly.
const maxSafe = 1<<53 - 1

// snowflakes are on the layout that lets keys stay numbers in JSON.
func (s *shop) snowflakes() sqltype.Source {
	ctx, sqlDB := s.Context(), s.db
	ids, err := assigner.Open(ctx, sqlDB, assigner.WithLayout(snowflake.JavaScriptSafe()))
	must(s.T, err)
	s.Cleanup(func() { ids.Close() })
	return ids
}

func (s *shop) bridge() sqltype.Source {
	ctx, sqlDB := s.Context(), s.db
	ids, err := segment.Open(ctx, sqlDB, "bridge", segment.WithStart(1000000000000))
	must(s.T, err)
	s.Cleanup(func() { ids.Close() })
	return ids
}

const rolling = "--rolling"

// leaveAutoIncrement runs both scripts around a rolling deploy under load. The release
// that it deploys is left running.
func (s *shop) leaveAutoIncrement(old writer, next func() writer) (stop func()) {
	stopOld := s.deploy(old)
	s.script("before", rolling)
	stop = s.deploy(next())
	stopOld()
	s.script("after")
	if s.finds("auto-increment") {
		s.Error("the check still finds auto-increment")
	}
	if err := old("straggler"); (err == nil) != (s.database.Kind == testdb.Postgres) {
		s.Errorf("an old writer's insert gave %v", err)
	} else if err == nil {
		s.written.Add(1)
	}
	return stop
}

// reachSnowflakes takes the manual's way to snowflakes with no pause. release starts the
// new application on a source.
func (s *shop) reachSnowflakes(old writer, release func(sqltype.Source) writer) {
	first := s.snowflakes
	if s.database.Kind.IsMySQL() {
		first = s.bridge
	}
	stopFirst := s.leaveAutoIncrement(old, func() writer { return release(first()) })
	stopSecond := s.deploy(release(s.snowflakes()))
	stopFirst()
	stopSecond()
	s.isWhole()
	if largest := s.number("SELECT max(id) FROM users"); largest < 1e14 || largest > maxSafe {
		s.Errorf("the largest key is %d, want a snowflake that JavaScript can read", largest)
	}
}

// race has an old writer's insert land between those of two requests that took
// neighbouring IDs. It returns the error of the second request.
func (s *shop) race(ids sqltype.Source) error {
	old, db := s.oldGORM(), s.gorm()
	var pair [2]sqltype.ID
	for pair[1] != pair[0]+1 { // A tick can end between them.
		must(s.T, ids.Fill(s.Context(), pair[:]))
	}
	must(s.T, db.Create(&User{ID: pair[0]}).Error)
	must(s.T, old("between"))
	return db.Create(&User{ID: pair[1]}).Error
}

func TestSnowflakesBesideAutoIncrementCollideOnMySQLAlone(t *testing.T) {
	each(t, testdb.Servers, func(s *shop) {
		s.oldGORM()
		s.script("before", rolling) // It is no help without the bridge.
		err := s.race(s.snowflakes())
		if !s.database.Kind.IsMySQL() {
			must(s.T, err)
		} else if err == nil || !strings.Contains(err.Error(), "Duplicate entry") {
			s.Errorf("got %v, want a duplicate key", err)
		}
	})
}

func TestTheBridgeNeverMovesAnOldWritersKey(t *testing.T) {
	each(t, []testdb.Kind{testdb.MySQL, testdb.MariaDB}, func(s *shop) {
		s.oldGORM()
		s.script("before", rolling)
		ids := s.bridge()
		must(s.T, s.newGORM(ids)("first"))
		// A rebuild must not close the gap, although no row is above it yet.
		testdb.Exec(s, s.db, "OPTIMIZE TABLE users")
		for want := int64(2e12); want < 2e12+3; want++ {
			must(s.T, s.race(ids))
			if got := s.number("SELECT max(id) FROM users WHERE name = 'between'"); got != want {
				s.Fatalf("the old writer got %d, want %d", got, want)
			}
		}
	})
}

// writeLatest writes a row more than a tick after the last, and checks that it has the largest key.
func (s *shop) writeLatest(name string, w writer) {
	s.Helper()
	time.Sleep(2 * snowflake.JavaScriptSafe().Tick)
	must(s.T, w(name))
	var latest string
	must(s.T, s.db.QueryRow("SELECT name FROM users ORDER BY id DESC LIMIT 1").Scan(&latest))
	if latest != name {
		s.Errorf("after the row %q, the largest key is that of %q", name, latest)
	}
}

func TestALaterRowHasALargerKeyThroughADeployAndBack(t *testing.T) {
	each(t, testdb.Kinds, func(s *shop) {
		write, old := s.writeLatest, s.oldGORM()
		write("early", old)
		s.script("before")
		write("after the first script", old)
		ids := s.snowflakes()
		write("deployed", s.newGORM(ids))
		write("gone back", s.oldGORM())
		write("deployed again", s.newGORM(ids))
		if s.database.Kind == testdb.Postgres {
			write("raw", func(name string) error {
				_, err := s.db.Exec("INSERT INTO users (name) VALUES ($1)", name)
				return err
			})
		}
		s.script("after")
		if err := old("late"); (err == nil) != (s.database.Kind == testdb.Postgres) {
			s.Errorf("an old writer's insert gave %v", err)
		}
		// A restart's AutoMigrate does not bring auto-increment back.
		write("restarted", s.newGORM(ids))
		s.isReady()
	})
}

func TestKeepingTheCounterTakesOneDeployAndKeepsKeysSafeAsNumbers(t *testing.T) {
	each(t, []testdb.Kind{testdb.MySQL}, func(s *shop) {
		var ids sqltype.Source
		stop := s.leaveAutoIncrement(s.oldGORM(), func() writer {
			ids = s.bridge()
			return s.newGORM(ids)
		})
		s.firn("segments", "create", "bridge", "--start", "3000000000000")
		// The running release moves up once its buffered ranges are used.
		must(s.T, ids.Fill(s.Context(), make([]sqltype.ID, 1<<16)))
		stop()
		s.isWhole()
		if largest := s.number("SELECT max(id) FROM users"); largest < 3e12 || largest > maxSafe {
			s.Errorf("the largest key is %d, want one above the old writers' and below 2^53", largest)
		}
	})
}
