package e2e

import (
	"os"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

func TestACommentAfterTheURLMakesNoSecondStore(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	on(t, "sqlite:"+dir+"/ids.db  # checked").fails("comment", "new")
	files, err := os.ReadDir(dir)
	must(t, err)
	equal(t, len(files), 0)
}

func TestOtherMySQLClientsParametersWorkOrAreNamed(t *testing.T) {
	t.Parallel()
	url := storeURL(testdb.New(t, testdb.MySQL))
	for _, query := range []string{"ssl-mode=DISABLED", "ssl-mode=required", "parseTime=true&autocommit=1"} {
		equal(t, len(parseIDs(t, on(t, url+"?"+query).ok("new"))), 1)
	}
	on(t, url+"?ssl-mode=VERIFY_IDENTITY").fails("certificate", "new")
	on(t, url+"?ssl-mode=off").fails("DISABLED", "new")
	on(t, url+"?serverTimezone=UTC").fails(`parameter "serverTimezone"`, "new")
}

func TestTheCommandWorksBehindPgBouncer(t *testing.T) {
	t.Parallel()
	sh := on(t, testdb.StartPgBouncer(t, testdb.New(t, testdb.Postgres)).DSN)
	for range 2 { // The second run meets the first one's prepared statements.
		sh.ok("segments", "create", "orders")
		equal(t, len(parseIDs(t, sh.ok("new")+sh.ok("new", "--segment", "orders"))), 2)
		sh.ok("workers")
		sh.ok("check")
	}
}

func TestTheCommandRunsInFIPSOnlyMode(t *testing.T) {
	t.Parallel()
	const fips = "GODEBUG=fips140=only"
	contains(t, shell{T: t}.with(fips).ok("--help"), "Usage:")
	sh := on(t, "redis://"+testdb.StartRedis(t).Addr).with(fips)
	sh.ok("segments", "create", "orders")
	equal(t, len(parseIDs(t, sh.ok("new", twitter)+sh.ok("new", "--segment", "orders"))), 2)
}
