package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

var presets = map[string]snowflake.Layout{
	"Twitter": snowflake.Twitter(), "JavaScriptSafe": snowflake.JavaScriptSafe(), "Sonyflake": snowflake.Sonyflake(),
	"Discord": snowflake.Discord(), "Instagram": snowflake.Instagram(), "Mastodon": snowflake.Mastodon(),
}

// keysOf returns the keys at both ends of some ticks, up to the year 2200.
func keysOf(l snowflake.Layout) []sqltype.ID {
	r, end := rand.New(rand.NewPCG(1, 2)), l.MinID(time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC))
	ids := []sqltype.ID{0, end - 1}
	for range 50 {
		first := l.MinID(l.Decode(sqltype.ID(r.Int64N(int64(end)))).Time)
		ids = append(ids, first-1, first)
	}
	return ids
}

// inLayoutsPage returns the first group of each match in the manual's page.
func inLayoutsPage(t *testing.T, pattern string) (found []string) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/layouts.md")
	must(t, err)
	for _, m := range regexp.MustCompile(pattern).FindAllStringSubmatch(string(page), -1) {
		found = append(found, m[1])
	}
	if len(found) == 0 {
		t.Fatalf("the page has no %s", pattern)
	}
	return found
}

func TestDecodePrintsSQLThatAgreesWithTheLayout(t *testing.T) {
	t.Parallel()
	layouts := map[string]snowflake.Layout{"uidgenerator --epoch 1965-05-20T01:02:03.004+08:00": snowflake.UIDGenerator(time.Date(1965, 5, 19, 17, 2, 3, 4e6, time.UTC))}
	maps.Copy(layouts, presets)
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		dialect, column, session, bind := "mysql", "DATETIME(6)", "SET time_zone = '+08:00'", "?, ?"
		switch d.Kind {
		case testdb.Postgres:
			dialect, column, session, bind = "postgres", "timestamptz", "SET TIME ZONE 'America/New_York'", "$1, $2"
		case testdb.SQLite:
			dialect, column, session = "sqlite", "TEXT", "PRAGMA synchronous = OFF"
		}
		db := d.Open(t)
		db.SetMaxOpenConns(1)
		testdb.Exec(t, db, session, "CREATE TABLE samples (id BIGINT PRIMARY KEY, t "+column+")")
		for flags, l := range layouts {
			lines := strings.Split(shell{T: t}.ok(strings.Fields("decode --sql "+dialect+" --layout "+flags)...), "\n")
			testdb.Exec(t, db, "DELETE FROM samples")
			for i, id := range keysOf(l) {
				at := l.Decode(id).Time.Add(time.Duration(i%2) * (l.Tick - time.Millisecond))
				if d.Kind != testdb.SQLite { // which rounds to a millisecond
					at = at.Add(time.Duration(i%2) * 999 * time.Microsecond)
				}
				_, err := db.ExecContext(t.Context(), "INSERT INTO samples VALUES ("+bind+")", id, at)
				must(t, err)
				var decoded any
				var first sqltype.ID
				must(t, db.QueryRowContext(t.Context(), fmt.Sprintf("SELECT %s, %s FROM samples WHERE id = %d", lines[1], lines[3], id)).Scan(&decoded, &first))
				if text, ok := decoded.(string); ok {
					decoded, err = time.Parse(time.DateTime, text)
					must(t, err)
				}
				if got, _ := decoded.(time.Time); !got.Equal(l.Decode(id).Time) || first != l.MinID(at) {
					t.Fatalf("%s: %d gives %v, and %v gives %d", flags, id, decoded, at, first)
				}
			}
		}
	})
}

func TestDecodePrintsSQLForTheStoresLayout(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	sh.ok("new", "--layout", "javascript-safe")
	want := sh.ok("decode", "--sql", "postgres", "--layout", "javascript-safe")
	equal(t, sh.ok("decode", "--sql", "postgres"), want)
	got := fromJSON[map[string]string](t, sh.ok("decode", "--sql", "postgres", "--json"))
	contains(t, want, "\n"+got["time"]+"\n", "\n"+got["min_id"]+"\n")
	sh.fails("--sql", "decode", "--sql", "oracle")
	sh.fails("either", "decode", "--sql", "mysql", "1")
	sh.fails("whole milliseconds", "decode", "--sql", "mysql", "--tick", "1500us")
}

func TestTheManualGivesEachPresetsEpoch(t *testing.T) {
	t.Parallel()
	for name, l := range presets {
		contains(t, inLayoutsPage(t, "(?m)^\\| `"+name+`\(\)(.*)`)[0], fmt.Sprintf("%d (%s)", l.Epoch.UnixMilli(), l.Epoch.Format(time.DateOnly)))
	}
}

func TestTheManualsTypeScriptAgreesWithTheLayout(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("node"); err != nil {
		testdb.Missing(t, "node")
	}
	l := snowflake.Twitter()
	ids, err := json.Marshal(keysOf(l))
	must(t, err)
	line := strings.Replace(inLayoutsPage(t, "```ts\n(.*)\n```")[0], ": string", "", 1) // Node 20 cannot strip a type.
	out, err := exec.CommandContext(t.Context(), "node", "-p", line+string(ids)+".map(id => timeOf(id).getTime()).join(' ')").CombinedOutput()
	must(t, err)
	for i, id := range keysOf(l) {
		equal(t, strings.Fields(string(out))[i], fmt.Sprint(l.Decode(id).Time.UnixMilli()))
	}
}

func TestTheManualsPartitionHoldsExactlyItsMonth(t *testing.T) {
	t.Parallel()
	example := inLayoutsPage(t, `(?s)\$ firn (decode --from .*?)\n`+"```")[0]
	args, want, _ := strings.Cut(example, "\n")
	equal(t, shell{T: t}.ok(strings.Fields(args)...), want+"\n")

	l, march := snowflake.Twitter(), time.Date(2027, 3, 1, 0, 0, 0, 0, time.UTC)
	from, to := l.MinID(march), l.MinID(march.AddDate(0, 1, 0))
	testdb.EachServer(t, func(t *testing.T, d testdb.Database) {
		name, partition := "MySQL", "events PARTITION (p2027_03)"
		if d.Kind == testdb.Postgres {
			name, partition = "PostgreSQL", "events_2027_03"
		}
		db := d.Open(t)
		testdb.Exec(t, db, strings.Split(inLayoutsPage(t, `(?s)-- `+name+`\n(.*?);\n(\n|`+"```)")[0], ";")...)
		testdb.Exec(t, db, fmt.Sprintf("INSERT INTO events (id) VALUES (%d), (%d), (%d), (%d)", from-1, from, to-1, to))
		var got [2]sqltype.ID
		must(t, db.QueryRowContext(t.Context(), "SELECT min(id), max(id) FROM "+partition).Scan(&got[0], &got[1]))
		equal(t, got, [2]sqltype.ID{from, to - 1})
	})
}
