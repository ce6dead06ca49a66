package e2e

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// These tests run the SQL that "firn check" prints.

// runScript runs a script in one session, and repeats a statement that gave way to writers.
func runScript(t *testing.T, d testdb.Database, script []string) {
	t.Helper()
	db := d.Open(t)
	db.SetMaxOpenConns(1)
	for _, statement := range script {
		eventually(t, "the tables are free", func() bool {
			_, err := db.Exec(statement)
			if err != nil && !strings.Contains(err.Error(), "lock timeout") {
				t.Fatalf("%s: %v", statement, err)
			}
			return err == nil
		})
	}
	must(t, db.Close())
}

// dialect rewrites SQL that has «» around identifiers and SERIAL for a key that counts.
func dialect(kind testdb.Kind, statements ...string) []string {
	words := []string{"«", `"`, "»", `"`, `"`, `""`}
	switch {
	case kind.IsMySQL():
		words = []string{"«", "`", "»", "`", "`", "``", "SERIAL", "INT AUTO_INCREMENT"}
	case kind == testdb.SQLite:
		words = append(words, "SERIAL", "INTEGER")
	}
	for i, s := range statements {
		statements[i] = strings.NewReplacer(words...).Replace(s)
	}
	return statements
}

func refuses(t *testing.T, db *sql.DB, statements ...string) {
	t.Helper()
	for _, statement := range statements {
		if _, err := db.Exec(statement); err == nil {
			t.Errorf("%s was accepted", statement)
		}
	}
}

func TestCheckFixesKeysAndForeignKeys(t *testing.T) {
	const odd, tame, oddKey = "«se`le\"ct?; -- 'é\nx»", "«se`le\"ct?; -- 'é»", "«i`d\" ?»"
	each(t, testdb.Kinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		q := func(statements ...string) []string { return dialect(d.Kind, statements...) }
		testdb.Exec(t, db, q(
			"CREATE TABLE users (id SERIAL PRIMARY KEY, boss INT, tenant INT, UNIQUE (tenant, id), FOREIGN KEY (boss) REFERENCES users (id) ON DELETE SET NULL)",
			"CREATE TABLE profiles (owner INT NOT NULL, kind INT NOT NULL, PRIMARY KEY (owner, kind), FOREIGN KEY (owner) REFERENCES users (id) ON DELETE CASCADE)",
			"CREATE TABLE photos (who INT, kind INT, FOREIGN KEY (who, kind) REFERENCES profiles (owner, kind) ON DELETE CASCADE)",
			"CREATE TABLE "+odd+" ("+oddKey+" SERIAL PRIMARY KEY, «by» INT NOT NULL DEFAULT 1, "+
				"CONSTRAINT «f`k\"\n?» FOREIGN KEY («by») REFERENCES users (id) ON DELETE CASCADE ON UPDATE CASCADE)",
			"CREATE TABLE «Order» (a INT, FOREIGN KEY (a) REFERENCES "+odd+" ("+oddKey+"))",
			"INSERT INTO users (tenant) VALUES (1)", "INSERT INTO profiles VALUES (1, 1)", "INSERT INTO photos VALUES (1, 1)",
			"INSERT INTO "+odd+" («by») VALUES (1)", "INSERT INTO «Order» VALUES (1)",
		)...)

		oddName := `"se` + "`" + `le\"ct?; -- 'é\nx"`
		r := sh.check("--drop-sequences")
		equal(t, len(r.After), 0)
		equal(t, strings.Join(r.StillFilled, " "), strings.Join(sh.check().StillFilled, " "))
		equal(t, strings.Join(r.StillFilled, " "), oddName+`."i`+"`"+`d\" ?" users.id`)
		if d.Kind != testdb.SQLite {
			equal(t, r.columns("narrow"), oddName+`."i`+"`"+`d\" ?" `+oddName+".by Order.a photos.who profiles.owner users.boss users.id")
			equal(t, fmt.Sprint(on(t, storeURL(asReader(t, d))).check("--drop-sequences")), fmt.Sprint(r))
		}

		// After the first script, old and new keys both work.
		runScript(t, d, r.Before)
		equal(t, sh.check().columns("narrow"), "")
		id := strings.TrimSpace(sh.ok("new", twitter))
		testdb.Exec(t, db, q("INSERT INTO users (tenant) VALUES (2)",
			"INSERT INTO users VALUES ("+id+", 1, 1)", "UPDATE users SET boss = "+id+" WHERE id = 1",
			"INSERT INTO profiles VALUES ("+id+", 1)", "INSERT INTO photos VALUES ("+id+", 1)",
			"INSERT INTO "+odd+" VALUES ("+id+", "+id+")", "INSERT INTO «Order» VALUES ("+id+")", "DELETE FROM «Order» WHERE a = "+id,
		)...)

		// A name with a line break cannot be given, so that table is renamed for the second script.
		testdb.Exec(t, db, q("ALTER TABLE "+odd+" RENAME TO "+tame)...)
		runScript(t, d, sh.check("--drop-sequences", "users", "se`le\"ct?; -- 'é").After)
		sh.findsNothing()
		testdb.Exec(t, db, q("ALTER TABLE "+tame+" RENAME TO "+odd)...)
		refuses(t, db, q("INSERT INTO users (tenant) VALUES (3)", "INSERT INTO "+odd+" («by») VALUES (1)")...)

		// Each foreign key still has its rules, and each column its default.
		refuses(t, db, q("INSERT INTO profiles VALUES (99, 1)", "INSERT INTO photos VALUES (1, 99)", "INSERT INTO «Order» VALUES (99)",
			"INSERT INTO "+odd+" VALUES (7, 99)", "INSERT INTO "+odd+" VALUES (7, NULL)", "UPDATE users SET boss = 99")...)
		testdb.Exec(t, db, q("INSERT INTO "+odd+" ("+oddKey+") VALUES (7)", "DELETE FROM users WHERE id = "+id)...)
		equal(t, count(t, db, "SELECT count(*) FROM photos"), 1)
		equal(t, count(t, db, q("SELECT sum(" + oddKey + ") FROM " + odd)[0]), 1+7)
		equal(t, count(t, db, "SELECT count(*) FROM users WHERE boss IS NULL"), 2)
	})
}

// Whatever the foreign keys, cycles included, both scripts run and every column then holds an ID.
func TestCheckFixesRandomSchemas(t *testing.T) {
	each(t, testdb.Servers, func(t *testing.T, d testdb.Database, sh shell) {
		const tables = 8
		db, random := d.Open(t), rand.New(rand.NewPCG(1, 2))
		types := []string{"SMALLINT", "INT", "BIGINT"}
		counts := map[bool]string{true: "AUTO_INCREMENT", false: "GENERATED BY DEFAULT AS IDENTITY"}[d.Kind.IsMySQL()]
		for i := range tables {
			testdb.Exec(t, db, fmt.Sprintf("CREATE TABLE t%d (id %s %s PRIMARY KEY)", i, types[i%3], counts), fmt.Sprintf("INSERT INTO t%d VALUES (1)", i))
		}
		var updates, orphans []string
		id := strings.TrimSpace(sh.ok("new", twitter))
		for i := range 2 * tables {
			child, parent := random.IntN(tables), random.IntN(tables)
			testdb.Exec(t, db, fmt.Sprintf("ALTER TABLE t%d ADD c%d %s DEFAULT 1", child, i, types[parent%3]),
				fmt.Sprintf("ALTER TABLE t%d ADD FOREIGN KEY (c%d) REFERENCES t%d (id) %s", child, i, parent, []string{"", "ON DELETE CASCADE"}[random.IntN(2)]))
			set := fmt.Sprintf("UPDATE t%d SET c%d = ", child, i)
			updates, orphans = append(updates, set+id), append(orphans, set+"2")
		}

		runScript(t, d, sh.check().Before)
		for i := range tables {
			testdb.Exec(t, db, fmt.Sprintf("INSERT INTO t%d (id) VALUES (%s)", i, id))
		}
		runScript(t, d, sh.check("--drop-sequences", "t0,t1,t2,t3,t4,t5,t6,t7").After)
		sh.findsNothing("--drop-sequences")
		testdb.Exec(t, db, updates...)
		refuses(t, db, orphans...)
	})
}

var mysqlKinds = []testdb.Kind{testdb.MySQL, testdb.MariaDB}

func TestCheckKeepsAllElseOfAMySQLTable(t *testing.T) {
	each(t, mysqlKinds, func(t *testing.T, d testdb.Database, sh shell) {
		// The other database is dropped first, since it has the foreign key.
		other := testdb.New(t, d.Kind)
		db := d.With("sql_mode", "'NO_AUTO_VALUE_ON_ZERO'").With("foreign_key_checks", "0").Open(t)
		testdb.Exec(t, db,
			`CREATE TABLE users (id INT UNSIGNED AUTO_INCREMENT PRIMARY KEY COMMENT '用户 it''s \\ AUTO_INCREMENT,\n int', born DATETIME NOT NULL DEFAULT '0000-00-00')`,
			"CREATE TABLE "+other.Name()+".logins (who INT UNSIGNED DEFAULT 5 INVISIBLE, n INT, FOREIGN KEY (who) REFERENCES "+d.Name()+".users (id) ON UPDATE CASCADE)",
			"INSERT INTO users (id) VALUES (0), (5)", "INSERT INTO "+other.Name()+".logins (who) VALUES (5), (404)")
		tables := func() (ddl string) {
			for _, table := range []string{"users", other.Name() + ".logins"} {
				var name, text string
				must(t, db.QueryRow("SHOW CREATE TABLE "+table).Scan(&name, &text))
				ddl += text
			}
			return strings.NewReplacer("bigint(20)", "bigint", "int(10)", "int", " AUTO_INCREMENT=6", "").Replace(ddl)
		}
		want := strings.ReplaceAll(strings.Replace(tables(), " AUTO_INCREMENT ", " ", 1), " int unsigned", " bigint unsigned")

		r := on(t, storeURL(d)+"?sql_mode='ANSI'&charset=latin1").check("users")
		equal(t, r.columns("narrow"), other.Name()+".logins.who users.id")
		runScript(t, d.With("charset", "latin1").With("sql_mode", "'TRADITIONAL,NO_BACKSLASH_ESCAPES'"), append(r.Before, r.After...))
		sh.findsNothing()
		equal(t, tables(), want)
		equal(t, count(t, db, "SELECT sum(id) FROM users"), 5)
	})
}

func TestCheckKeepsAForeignKeyToAnIndexThatIsNotUnique(t *testing.T) {
	each(t, mysqlKinds, func(t *testing.T, d testdb.Database, sh shell) {
		db, account := d.Open(t), d.Name()
		db.SetMaxOpenConns(1)
		testdb.Exec(t, db, "SET SESSION foreign_key_checks = 1 /*!80400 , restrict_fk_on_non_standard_key = OFF */",
			"CREATE TABLE users (id INT PRIMARY KEY, boss INT, KEY (boss), FOREIGN KEY (boss) REFERENCES users (id))",
			"CREATE TABLE teams (head INT, FOREIGN KEY (head) REFERENCES users (boss))",
			"CREATE USER "+account+" IDENTIFIED BY 'a'", "GRANT ALL ON "+d.Name()+".* TO "+account)
		t.Cleanup(func() { _, _ = db.Exec("DROP USER " + account) })
		runScript(t, d.As(account, "a"), sh.check("users").Before)
		sh.findsNothing()
		refuses(t, db, "INSERT INTO teams VALUES (404)")
	})
}

func TestCheckWidensDecimalKeysWithTheirForeignKeys(t *testing.T) {
	each(t, testdb.Servers, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE users (id NUMERIC(10,0) PRIMARY KEY, favourite NUMERIC(10,0))",
			"CREATE TABLE orders (id NUMERIC(10,0) PRIMARY KEY, buyer NUMERIC(10,0), FOREIGN KEY (buyer) REFERENCES users (id))",
			"ALTER TABLE users ADD FOREIGN KEY (favourite) REFERENCES orders (id)")
		runScript(t, d, sh.check("users", "orders").Before)
		sh.findsNothing()
		id := sh.ok("new", twitter)
		testdb.Exec(t, db, "INSERT INTO users VALUES ("+id+", NULL)", "INSERT INTO orders VALUES ("+id+", "+id+")", "UPDATE users SET favourite = "+id)
		refuses(t, db, "INSERT INTO orders VALUES (1, 404)")
	})
}

func TestCheckFixesPostgresIdentitiesAndPartitions(t *testing.T) {
	each(t, onlyPostgres, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE SCHEMA shop", "CREATE DOMAIN ref AS int",
			"CREATE TABLE shop.users (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY)",
			"CREATE TABLE events (id serial, day int, who ref REFERENCES shop.users, PRIMARY KEY (id, day)) PARTITION BY LIST (day)",
			"CREATE TABLE events_1 PARTITION OF events FOR VALUES IN (1)",
			"CREATE TABLE seen (id int PRIMARY KEY)", "CREATE VIEW all_seen AS SELECT id FROM seen",
			"CREATE TABLE hashed (id int PRIMARY KEY) PARTITION BY HASH (id)")
		r := sh.check()
		equal(t, r.columns("narrow"), "events.id events.who hashed.id seen.id shop.users.id")
		contains(t, sh.finds("narrow", "seen").Advice, "while view all_seen uses it")
		contains(t, sh.finds("narrow", "public.hashed").Advice, "the partition key")

		runScript(t, d, sh.check("users", "events").Before)
		id := strings.TrimSpace(sh.ok("new", twitter))
		old := []string{"INSERT INTO shop.users DEFAULT VALUES", "INSERT INTO events (day) VALUES (1)"}
		testdb.Exec(t, db, append(old, "INSERT INTO shop.users VALUES ("+id+")", "INSERT INTO events VALUES ("+id+", 1, "+id+")")...)
		runScript(t, d, sh.check("--drop-sequences", "users", "events").After)
		refuses(t, db, old...)
		sh.findsNothing("users", "events")
	})
}

// unprepared is how the check advises old writers to connect.
func unprepared(d testdb.Database) testdb.Database {
	if d.Kind == testdb.Postgres {
		return d.With("default_query_exec_mode", "exec")
	}
	return d
}

// writers inserts users, each with an order, until the function that it returns is
// called. A nil source leaves the key to the database.
func writers(t *testing.T, d testdb.Database, source sqltype.Source) (stop func()) {
	db := unprepared(d).Open(t)
	insert := func() (err error) {
		var id int64
		switch {
		case source != nil:
			var next sqltype.ID
			if next, err = source.Next(t.Context()); err == nil {
				id = int64(next)
				_, err = db.Exec(fmt.Sprintf("INSERT INTO users VALUES (%d, 0)", id))
			}
		case d.Kind == testdb.Postgres:
			err = db.QueryRow("INSERT INTO users (n) VALUES (0) RETURNING id").Scan(&id)
		default:
			var r sql.Result
			if r, err = db.Exec("INSERT INTO users (n) VALUES (0)"); err == nil {
				id, err = r.LastInsertId()
			}
		}
		if err != nil {
			return err
		}
		if _, err := db.Exec("INSERT INTO orders VALUES (-1)"); err == nil {
			return errors.New("an order with no user was stored")
		}
		_, err = db.Exec(fmt.Sprintf("INSERT INTO orders VALUES (%d)", id))
		return err
	}

	ctx, cancel := context.WithCancel(t.Context())
	var running sync.WaitGroup
	var rows atomic.Int64
	running.Go(func() {
		for ; ctx.Err() == nil; rows.Add(1) {
			if err := insert(); err != nil {
				t.Error(err)
				return
			}
		}
	})
	more := func() {
		goal := rows.Load() + 10
		eventually(t, "rows are written", func() bool { return rows.Load() >= goal || t.Failed() })
	}
	t.Cleanup(running.Wait)
	more()
	return func() {
		more()
		cancel()
		running.Wait()
	}
}

func TestCheckAdviceIsSafeInARollingDeploy(t *testing.T) {
	each(t, testdb.Servers, func(t *testing.T, d testdb.Database, sh shell) {
		ctx, db := t.Context(), d.Open(t)
		testdb.Exec(t, db, dialect(d.Kind, "CREATE TABLE users (id SERIAL PRIMARY KEY, n INT)",
			"CREATE TABLE orders (buyer INT, FOREIGN KEY (buyer) REFERENCES users (id))")...)
		snowflakes, err := assigner.Open(ctx, db, assigner.WithLease(3*time.Second))
		must(t, err)
		defer snowflakes.Close()

		stopOld := writers(t, d, nil)
		if d.Kind == testdb.Postgres {
			sh.ok("function", "--lease=3s")
		}
		runScript(t, d, sh.check("users", rolling).Before)

		var first sqltype.Source = snowflakes
		if d.Kind.IsMySQL() {
			equal(t, sh.finds("auto-increment", "users", rolling).Option, `segment.Open(ctx, db, "bridge", segment.WithStart(1000000000000))`)
			bridge, err := segment.Open(ctx, db, "bridge", segment.WithStart(1000000000000))
			must(t, err)
			defer bridge.Close()
			first = bridge
		}
		stopFirst := writers(t, d, first)
		stopOld()
		if d.Kind.IsMySQL() { // Halfway, a second check must not offer the same gap again.
			equal(t, sh.finds("auto-increment", "users", rolling).Option, "")
		}
		runScript(t, d, sh.check("users").After)
		stopSecond := writers(t, d, snowflakes)
		stopFirst()
		stopSecond()

		sh.findsNothing()
		equal(t, count(t, db, "SELECT count(*) FROM users u JOIN orders o ON o.buyer = u.id"), count(t, db, "SELECT count(*) FROM users"))
	})
}
