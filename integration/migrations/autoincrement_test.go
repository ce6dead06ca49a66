package migrations

import (
	"strings"
	"testing"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// maxSafe is the largest integer that JavaScript reads exactly.
const maxSafe = 1<<53 - 1

func (s *shop) snowflakes() sqltype.Source {
	ids, err := assigner.Open(s.Context(), s.db)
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

// leaveAutoIncrement takes the manual's first three steps under load. The release that
// it deploys is left running.
func (s *shop) leaveAutoIncrement(old writer, next func() writer) (stop func()) {
	stopOld := s.deploy(old)
	s.script("before")
	stop = s.deploy(next())
	stopOld()
	s.script("after", "users", "orders", "--drop-sequences")
	if old("straggler") == nil {
		s.Error("an old writer could still store a row")
	}
	if s.finds("auto-increment") {
		s.Error("the check still finds auto-increment")
	}
	return stop
}

// reachSnowflakes takes the manual's shortest way to snowflakes. release starts the new
// application on a source.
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
	if s.number("SELECT max(id) FROM users") <= maxSafe {
		s.Error("no user has a snowflake")
	}
}

// race has an old writer's insert land between those of two requests that drew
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
		s.script("before") // It is no help without the bridge.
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
		s.script("before")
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

func TestRunningBothScriptsFirstShutsOldWritersOut(t *testing.T) {
	each(t, testdb.Kinds, func(s *shop) {
		old := s.oldGORM()
		must(s.T, old("early"))
		s.script("before")
		s.script("after", "users", "orders", "--drop-sequences")
		must(s.T, s.newGORM(s.snowflakes())("new"))
		if old("late") == nil {
			s.Error("an old writer could still store a row")
		}
	})
}

func TestKeepingTheCounterTakesOneDeployAndKeepsKeysSafeAsNumbers(t *testing.T) {
	each(t, both, func(s *shop) {
		var ids sqltype.Source
		stop := s.leaveAutoIncrement(s.oldGORM(), func() writer {
			ids = s.bridge()
			return s.newGORM(ids)
		})
		s.firn("segments", "create", "bridge", "--start", "3000000000000")
		// The running release moves up once the ranges in hand are spent.
		must(s.T, ids.Fill(s.Context(), make([]sqltype.ID, 1<<16)))
		stop()
		s.isWhole()
		if largest := s.number("SELECT max(id) FROM users"); largest < 3e12 || largest > maxSafe {
			s.Errorf("the largest key is %d, want one above the old writers' and below 2^53", largest)
		}
	})
}
