package assigner_test

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/internal/sqldb"
	"github.com/firnid/firn/snowflake"
)

// The dumps are what format 1 wrote. Never change them: every release must open them.
func TestTablesOfFormat1Open(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		dialect, _ := sqldb.ParseDialect(string(d.Kind))
		dump, err := os.ReadFile("testdata/format1/" + string(dialect) + ".sql")
		if err != nil {
			t.Fatal(err)
		}
		db := d.Open(t)
		testdb.Exec(t, db, strings.Split(strings.TrimSuffix(string(dump), ";\n"), ";\n")...)

		roster, err := assigner.Workers(t.Context(), db)
		if err != nil || len(roster.Workers) != 2 || roster.Layout.String() != snowflake.Twitter().String() {
			t.Fatalf("Workers = %+v, %v", roster, err)
		}
		ranged, err := assigner.Workers(t.Context(), db, assigner.WithNamespace("ranged"))
		if err != nil || ranged.FirstWorker != 512 || ranged.LastWorker != 1023 {
			t.Errorf("the namespace with a range is %+v, %v", ranged, err)
		}
		claimed := time.Date(2026, 12, 1, 12, 0, 0, 0, time.UTC)
		for i, want := range []assigner.Worker{
			{Worker: 3, State: assigner.Released, Host: "web-1", PID: 41, Claimed: claimed, Renewed: claimed, Until: claimed.Add(time.Millisecond)},
			{Worker: 4, State: assigner.Expired, Host: "web-2", PID: 42, Claimed: claimed, Renewed: claimed, Until: claimed.Add(30001 * time.Millisecond)},
		} {
			if roster.Workers[i] != want {
				t.Errorf("got %+v; want %+v", roster.Workers[i], want)
			}
			g := open(t, db, assigner.WithoutCreate(), assigner.WithWorkers(3, 4))
			if p := snowflake.Twitter().Decode(next(t, g)); p.Worker != want.Worker || p.Time.Before(want.Until) {
				t.Errorf("an ID from worker %d is %+v", want.Worker, p)
			}
		}
	})
}

// The dump is what format 2 wrote. Never change it.
func TestALayoutWithTheWorkerLastIsInFormat2(t *testing.T) {
	const dump = `{"format":2,"epoch":"2014-09-01T00:00:00Z","tick_ns":10000000,"bits":[39,0,16,8],"worker_last":true}`
	db := testdb.New(t, testdb.SQLite).Open(t)
	open(t, db, assigner.WithLayout(snowflake.Sonyflake()))
	var stored string
	if err := db.QueryRow("SELECT layout FROM firn_workers_layout").Scan(&stored); err != nil || stored != dump {
		t.Errorf("the layout record is %s, %v", stored, err)
	}
	workerFirst := snowflake.Sonyflake()
	workerFirst.WorkerLast = false
	_, err := assigner.Open(t.Context(), db, assigner.WithLayout(workerFirst))
	wantError(t, err, "layout mismatch", "with the worker last")
}

func TestALayoutRecordThatCannotBeReadIsAnError(t *testing.T) {
	db := testdb.New(t, testdb.SQLite).Open(t)
	open(t, db)
	for stored, want := range map[string]string{
		`{"format":3,"bits":"new"}`: "in format 3",
		`{"format":1}`:              "damaged",
		`{"format":1,"epoch":"2010-11-04T01:42:54.657Z","tick_ns":1000000,"bits":[41,0,10,12],"workers":[5,1024]}`: "damaged",

		`41/10/12`: "damaged",
	} {
		testdb.Exec(t, db, "UPDATE firn_workers_layout SET layout = '"+stored+"'")
		_, err := assigner.Open(t.Context(), db)
		wantError(t, err, `"default"`, want)
	}
}
