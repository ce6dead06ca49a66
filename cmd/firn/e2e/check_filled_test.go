package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/snowflake"
)

// These tests cover the ways in which a database fills a key, and which of them the
// second script ends.

const rolling = "--rolling"

var onlyPostgres = []testdb.Kind{testdb.Postgres}

func (r report) stillFilled() string {
	return strings.Join(slices.Sorted(slices.Values(r.StillFilled)), " ")
}

func TestScriptsChangeHowKeysAreMadeOnlyInTheNamedTables(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		insert := func(table string) string { return "INSERT INTO " + table + " (n) VALUES (0)" }
		for _, table := range []string{"users", "rules", "quiet"} {
			testdb.Exec(t, db, dialect(d.Kind, "CREATE TABLE "+table+" (id SERIAL PRIMARY KEY, n INT)", insert(table))...)
		}
		for _, script := range []string{"before", "after"} {
			contains(t, sh.fails("name the tables", "check", "--sql", script), "quiet.id", "users.id")
		}
		runScript(t, d, sh.check().Before)
		runScript(t, d, sh.check("users").Before)
		testdb.Exec(t, db, insert("users"), insert("rules"))
		equal(t, count(t, db, "SELECT max(id) FROM users")+count(t, db, "SELECT max(id) FROM rules"), 2+2)

		const drop = "--drop-sequences"
		testdb.Exec(t, db, "INSERT INTO users VALUES ("+sh.ok("new", twitter)+", 0)")
		equal(t, len(sh.check(drop).After), 0)
		equal(t, sh.check(drop).stillFilled(), "quiet.id rules.id users.id")
		runScript(t, d, sh.check(drop, "users", "quiet").After)
		refuses(t, db, insert("users"), insert("quiet"))
		testdb.Exec(t, db, insert("rules"))
		sh.findsNothing(drop, "--except", "rules")
	})
}

func TestRollingRaisesOnlyTheNamedTablesAndOnlyWhereTheCounterFits(t *testing.T) {
	each(t, mysqlKinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE users (id SERIAL PRIMARY KEY)", "CREATE TABLE rules (id SERIAL PRIMARY KEY)")
		contains(t, sh.run("check", "users", rolling, "--sql", "before").stderr, "and 13 as soon as")
		runScript(t, d, sh.check("users", rolling).Before)
		equal(t, len(sh.check("users", rolling).Before), 0)
		testdb.Exec(t, db, "INSERT INTO users VALUES ()", "INSERT INTO rules VALUES ()",
			"CREATE TABLE millis (id SERIAL PRIMARY KEY)", "INSERT INTO millis VALUES (1700000000000)")
		equal(t, count(t, db, "SELECT id FROM users"), 2e12)
		equal(t, count(t, db, "SELECT id FROM rules"), 1)
		sh.fails("cannot prepare millis.id", "check", "millis", rolling)
	})
}

func TestFirstScriptReplacesASequenceSoThatKeysStayInOrder(t *testing.T) {
	each(t, onlyPostgres, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE serials (id serial PRIMARY KEY)", "CREATE TABLE identities (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)",
			"CREATE TABLE left_alone (id serial PRIMARY KEY)", "CREATE TABLE mixed (id bigserial PRIMARY KEY)")
		const tables, short = "serials,identities", "--lease=1s"
		contains(t, sh.run("check", tables, "--sql", "before").stderr, "No script fixes this", "serials.id", "function")

		sh.ok("function", twitter, short)
		if script := sh.run("check", tables, "--layout=javascript-safe", "--sql", "before").stdout; strings.Contains(script, "firn_next_id") {
			t.Errorf("the script uses a function that has another layout:\n%s", script)
		}
		runScript(t, d, sh.check(tables).Before)
		sh.findsNothing(tables)
		for _, table := range []string{"serials", "identities"} {
			byDefault := "INSERT INTO " + table + " DEFAULT VALUES RETURNING id"
			keys := []int64{count(t, db, byDefault), int64(parseIDs(t, sh.ok("new", short))[0])}
			time.Sleep(20 * time.Millisecond) // The function's timestamps can be this old.
			if keys = append(keys, count(t, db, byDefault)); !slices.IsSorted(keys) {
				t.Errorf("the keys of %s are %d", table, keys)
			}
		}
		equal(t, count(t, db, "INSERT INTO left_alone DEFAULT VALUES RETURNING id"), 1)

		equal(t, sh.check().columns("key-order"), "")
		testdb.Exec(t, db, "INSERT INTO mixed VALUES ("+sh.ok("new", short)+")")
		equal(t, sh.check().columns("key-order"), "mixed.id")
	})
}

func TestOldWritersGetNoLongKeyWhileAColumnWouldRefuseIt(t *testing.T) {
	const users = "CREATE TABLE users (id SERIAL PRIMARY KEY)"
	t.Parallel()
	for _, c := range []struct {
		name, finding string
		kinds         []testdb.Kind
		ddl           []string
		fix           string
	}{
		{"key's partitions", "partition", mysqlKinds,
			[]string{users + " PARTITION BY RANGE (id) (PARTITION a VALUES LESS THAN (10), PARTITION b VALUES LESS THAN (20))", "CREATE TABLE orders (user_id INT)"},
			"ALTER TABLE users ADD PARTITION (PARTITION z VALUES LESS THAN MAXVALUE)"},
		{"reference's partitions", "partition", mysqlKinds,
			[]string{users + " PARTITION BY RANGE (id % 2) (PARTITION a VALUES LESS THAN (2))",
				"CREATE TABLE orders (user_id BIGINT, n INT) PARTITION BY RANGE COLUMNS (user_id, n) (PARTITION a VALUES LESS THAN (10, MAXVALUE))"},
			"ALTER TABLE orders ADD PARTITION (PARTITION z VALUES LESS THAN (9000000000000000000, 0))"},
		{"reference's partitions", "partition", onlyPostgres,
			[]string{users, "CREATE TABLE orders (user_id bigint) PARTITION BY RANGE (user_id)", "CREATE TABLE a PARTITION OF orders FOR VALUES FROM (MINVALUE) TO (10)"},
			"CREATE TABLE z PARTITION OF orders FOR VALUES FROM (10) TO (MAXVALUE)"},
		{"view", "narrow", onlyPostgres,
			[]string{users, "CREATE TABLE orders (user_id int REFERENCES users)", "CREATE VIEW buyers AS SELECT user_id FROM orders"}, "DROP VIEW buyers"},
	} {
		t.Run(c.name, func(t *testing.T) {
			each(t, c.kinds, func(t *testing.T, d testdb.Database, sh shell) {
				db := unprepared(d).Open(t)
				testdb.Exec(t, db, dialect(d.Kind, slices.Clone(c.ddl)...)...)
				oldWriter := func() (key int64) {
					testdb.Exec(t, db, "INSERT INTO users VALUES (DEFAULT)", "INSERT INTO orders (user_id) SELECT max(id) FROM users")
					return count(t, db, "SELECT max(user_id) FROM orders")
				}
				if d.Kind == testdb.Postgres {
					sh.ok("function", twitter, "--lease=1s")
				} else {
					sh.fails("no partition", "check", "users", rolling)
				}
				runScript(t, d, sh.check("users").Before)
				equal(t, sh.check("users").columns(c.finding) != "", true)
				equal(t, oldWriter(), 1)

				testdb.Exec(t, db, c.fix)
				runScript(t, d, sh.check("users", rolling).Before)
				equal(t, sh.check("users").columns(c.finding), "")
				equal(t, oldWriter() >= 2e12, true)
			})
		})
	}
}

func TestCheckSeesEveryWayToFillAKey(t *testing.T) {
	const table = "CREATE TABLE t (k BIGINT NOT NULL %s PRIMARY KEY, n INT)"
	with := func(clause string) string { return fmt.Sprintf(table, clause) }
	const mysqlTrigger = "CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW "
	postgresTrigger := func(body string) []string {
		return []string{with(""), "CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN " + body + " RETURN NEW; END $$",
			"CREATE TRIGGER fill BEFORE INSERT ON t FOR EACH ROW EXECUTE FUNCTION f()"}
	}
	const (
		unfilled = iota
		kept     // unless --drop-sequences is given
		stopped
		reported // with no script
	)
	maria, sqlite := []testdb.Kind{testdb.MariaDB}, []testdb.Kind{testdb.SQLite}
	cases := []struct {
		name  string
		kinds []testdb.Kind
		want  int
		ddl   []string
	}{
		{"constant", testdb.Kinds, unfilled, []string{with("DEFAULT 0")}},
		{"uuid_short", mysqlKinds, stopped, []string{with("DEFAULT (uuid_short() >> 8)")}},
		{"random", sqlite, reported, []string{with("DEFAULT (abs(random()))")}},
		{"function", onlyPostgres, stopped, []string{"CREATE SEQUENCE s", with("DEFAULT nextval('s') << 10")}},
		{"sequence", maria, kept, []string{"CREATE SEQUENCE s", "CREATE TABLE t (k INT NOT NULL DEFAULT nextval(s) PRIMARY KEY, n INT)"}},
		{"domain", onlyPostgres, kept, []string{"CREATE SEQUENCE s", "CREATE DOMAIN d AS bigint DEFAULT nextval('s')", "CREATE TABLE t (k d PRIMARY KEY, n INT)"}},
		{"narrow domain", onlyPostgres, kept, []string{"CREATE SEQUENCE s", "CREATE DOMAIN d AS int DEFAULT nextval('s')", "CREATE TABLE t (k d PRIMARY KEY, n INT)"}},
		{"no primary key", onlyPostgres, kept, []string{"CREATE TABLE t (id serial NOT NULL, n INT) PARTITION BY LIST (n)", "CREATE TABLE t0 PARTITION OF t DEFAULT"}},
		{"partitioned", mysqlKinds, stopped, []string{"CREATE TABLE t (k INT AUTO_INCREMENT PRIMARY KEY, n INT) PARTITION BY HASH (k) PARTITIONS 2"}},
		{"versioned", maria, stopped, []string{"CREATE TABLE t (k INT AUTO_INCREMENT PRIMARY KEY, n INT) WITH SYSTEM VERSIONING"}},
		{"versioned by its own columns", maria, kept, []string{"CREATE SEQUENCE s", "CREATE TABLE t (k INT DEFAULT nextval(s) PRIMARY KEY, n INT, " +
			"a TIMESTAMP(6) AS ROW START INVISIBLE, z TIMESTAMP(6) AS ROW END INVISIBLE, PERIOD FOR SYSTEM_TIME (a, z)) WITH SYSTEM VERSIONING"}},
		{"generated", []testdb.Kind{testdb.MySQL, testdb.Postgres}, reported, []string{"CREATE TABLE t (k BIGINT GENERATED ALWAYS AS (n + 1) STORED PRIMARY KEY, n INT)"}},
		{"trigger", mysqlKinds, reported, []string{with(""), mysqlTrigger + "SET NEW.n = 1, new.`K` = uuid_short() >> 8"}},
		{"trigger", onlyPostgres, reported, postgresTrigger("-- the key\nNEW.k := 7;")},
		{"trigger with a query", onlyPostgres, reported, postgresTrigger("SELECT 7 INTO NEW.k;")},
		{"trigger that only reads", mysqlKinds, unfilled, []string{with(""), mysqlTrigger + "IF NEW.k = 0 THEN SET NEW.n = NEW.k; END IF"}},
		{"trigger that only reads", onlyPostgres, unfilled, postgresTrigger("IF NEW.k = 0 THEN NEW.n = NEW.k; END IF; /* NEW.k := 1; */")},
	}
	t.Parallel()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) {
			each(t, c.kinds, func(t *testing.T, d testdb.Database, sh shell) {
				db := d.Open(t)
				testdb.Exec(t, db, c.ddl...)
				const keyless = "INSERT INTO t (n) VALUES (1)"
				r := sh.check("t")
				equal(t, len(r.StillFilled) > 0, c.want == kept || c.want == reported)
				equal(t, r.columns("computed-key") != "", c.want == reported)
				equal(t, len(r.After) > 0, c.want == stopped)
				if c.want == unfilled || c.want == reported {
					return
				}
				runScript(t, d, r.Before)
				testdb.Exec(t, db, keyless)
				runScript(t, d, sh.check("t", "--drop-sequences").After)
				refuses(t, db, keyless)
				testdb.Exec(t, db, "INSERT INTO t VALUES ("+sh.ok("new", twitter)+", 1)")
				sh.findsNothing("--drop-sequences")
			})
		})
	}
}

func TestCheckPassesOverMySQLsInvisibleKey(t *testing.T) {
	each(t, []testdb.Kind{testdb.MySQL}, func(t *testing.T, d testdb.Database, sh shell) {
		d = d.With("sql_generate_invisible_primary_key", "ON")
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE users (id INT AUTO_INCREMENT PRIMARY KEY)",
			"CREATE TABLE visits (who INT, FOREIGN KEY (who) REFERENCES users (id))")
		r := sh.check()
		equal(t, r.Keys, 1)
		runScript(t, d, r.Before)
		id := sh.ok("new", twitter)
		testdb.Exec(t, db, "INSERT INTO users VALUES ("+id+")", "INSERT INTO visits VALUES ("+id+")")
		runScript(t, d, sh.check("users").After)
		sh.findsNothing()
		equal(t, count(t, db, "SELECT my_row_id FROM visits"), 1)
	})
}

func TestCheckNamesWhatKeepsPostgresFromWidening(t *testing.T) {
	const parted = "CREATE TABLE t (id int, day int) PARTITION BY LIST (day)"
	t.Parallel()
	for obstacle, ddl := range map[string][]string{
		"the partition key of t1": {parted, "CREATE TABLE t1 PARTITION OF t DEFAULT PARTITION BY HASH (id)"},
		"the partition key of t":  {"CREATE TABLE t (id int) PARTITION BY LIST ((id % 4))"},
		"view recent":             {parted, "CREATE TABLE t1 (day int, id int)", "ALTER TABLE t ATTACH PARTITION t1 DEFAULT", "CREATE VIEW recent AS SELECT id FROM t1"},
		"view of_child":           {"CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE t1 () INHERITS (t)", "CREATE VIEW of_child AS SELECT id FROM t1"},
		"another parent of t1":    {"CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE u (id int)", "CREATE TABLE t1 () INHERITS (t, u)"},
		"column twice of table t": {"CREATE TABLE t (id int PRIMARY KEY, twice bigint GENERATED ALWAYS AS (id * 2) STORED)"},
		"column old of table log": {"CREATE TABLE t (id int PRIMARY KEY)", "CREATE TABLE log (old t[])"},
		"type shape":              {"CREATE TYPE shape AS (id int)", "CREATE TABLE t OF shape (PRIMARY KEY (id))"},
	} {
		t.Run(obstacle, func(t *testing.T) {
			each(t, onlyPostgres, func(t *testing.T, d testdb.Database, sh shell) {
				db := d.Open(t)
				testdb.Exec(t, db, ddl...)
				refuses(t, db, "ALTER TABLE t ALTER id TYPE bigint")
				contains(t, sh.finds("narrow", "t").Advice, obstacle+" uses it")
				runScript(t, d, sh.check().Before)
			})
		})
	}
}

func TestCheckReportsKeysInTextColumns(t *testing.T) {
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE orders (id VARCHAR(32) PRIMARY KEY)", "CREATE TABLE empty_yet (id VARCHAR(12) PRIMARY KEY)",
			"CREATE TABLE sessions (id CHAR(36) PRIMARY KEY)", "INSERT INTO sessions VALUES ('123'), ('0b9e1c52-7f3a-4d1e-9c55-2a6f8e4b7d10')",
			"CREATE TABLE postcodes (code VARCHAR(9) PRIMARY KEY)", "INSERT INTO postcodes VALUES ('10115')",
			"INSERT INTO orders VALUES ('"+snowflakeAt(-72*time.Hour, 1).String()+"')")
		equal(t, strings.Join(sh.finds("text-key").Columns, " "), "orders.id")
		equal(t, strings.Contains(sh.finds("text-key", "empty_yet").Problem, "too short"), d.Kind != testdb.SQLite)

		testdb.Exec(t, db, "INSERT INTO orders VALUES ('"+snowflakeAt(-time.Minute, 1).String()+"')")
		equal(t, sh.check().columns("other-generator"), "orders.id")
	})
}

func TestCheckWarnsOfLongerKeysBeforeAnyIsStored(t *testing.T) {
	each(t, testdb.Servers, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, dialect(d.Kind, "CREATE TABLE teams (id SERIAL PRIMARY KEY, ancestors VARCHAR(50), path VARCHAR(50))",
			"INSERT INTO teams (ancestors, path) VALUES ('0,1', '/teams/1')")...)
		const safe = "--layout=javascript-safe"
		warnings := sh.check(safe).Warnings
		equal(t, len(warnings), 2)
		digits := len(snowflake.JavaScriptSafe().MinID(time.Now()).String())
		contains(t, warnings[0], fmt.Sprint(digits, " digits"), "ParseUint(s, 10, 32)")
		contains(t, warnings[1], "teams.ancestors", fmt.Sprint("room for ", 50/(digits+1)))
		contains(t, sh.run("check", "teams", "--sql", "before").stderr, "int32", "JavaScript rounds")
		contains(t, strings.Split(sh.run("check").stdout, "\n")[2], "Warning: New keys")

		runScript(t, d, sh.check().Before)
		testdb.Exec(t, db, "INSERT INTO teams (id) VALUES ("+sh.ok("new", safe)+")")
		equal(t, len(sh.check().Warnings), 0)
	})
}
