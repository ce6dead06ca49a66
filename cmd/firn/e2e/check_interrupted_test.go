package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
)

// MySQL cannot roll a script back, so the next one must finish it, wherever it stopped.
func TestCheckFinishesAScriptThatStoppedAtAnyStatement(t *testing.T) {
	each(t, mysqlKinds, func(t *testing.T, d testdb.Database, sh shell) {
		// The other database is dropped first, since it has a foreign key.
		other := testdb.New(t, d.Kind).Name()
		db, logins := d.Open(t), other+".logins"
		create := func() {
			testdb.Exec(t, db, "DROP TABLE IF EXISTS "+logins, "DROP TABLE IF EXISTS orders", "DROP TABLE IF EXISTS users, unrelated",
				"CREATE TABLE users (id INT PRIMARY KEY, tenant INT, UNIQUE (tenant, id))",
				"CREATE TABLE orders (tenant INT, buyer INT, CONSTRAINT `it's \\ ``é` FOREIGN KEY (tenant, buyer) REFERENCES users (tenant, id) ON DELETE SET NULL ON UPDATE CASCADE)",
				"CREATE TABLE "+logins+" (who INT, FOREIGN KEY (who) REFERENCES "+d.Name()+".users (id) ON DELETE CASCADE)",
				"CREATE TABLE unrelated (id BIGINT PRIMARY KEY)")
		}
		schema := func() string {
			var tables string
			must(t, db.QueryRow("SELECT GROUP_CONCAT(table_name ORDER BY table_name) FROM information_schema.tables WHERE table_schema = DATABASE()").Scan(&tables))
			for _, table := range []string{"users", "orders", logins} {
				var name, text string
				must(t, db.QueryRow("SHOW CREATE TABLE "+table).Scan(&name, &text))
				tables += "\n" + text
			}
			return tables
		}

		create()
		script := sh.check().Before
		runScript(t, d, script)
		want := schema()
		equal(t, strings.Count(want, "FOREIGN KEY"), 2)

		for i, statement := range script[:len(script)-1] {
			if !strings.HasPrefix(statement, "ALTER") && !strings.Contains(statement, "firn_foreign_keys") {
				continue
			}
			create()
			runScript(t, d, script[:i+1])
			var tables []string
			if strings.Contains(statement, "MODIFY") { // It finishes even the tables that it was not asked about.
				tables = []string{"unrelated"}
			}
			r := sh.check(tables...)
			equal(t, r.Findings[len(r.Findings)-1].Kind, "unfinished-script")
			runScript(t, d, r.Before)
			if got := schema(); got != want {
				t.Errorf("after a stop at %s, the schema is\n%s\nwant\n%s", statement, got, want)
			}
		}
	})
}

func TestCheckFinishesAScriptAfterTheSchemaHasChanged(t *testing.T) {
	each(t, mysqlKinds, func(t *testing.T, d testdb.Database, sh shell) {
		db := d.Open(t)
		testdb.Exec(t, db, "CREATE TABLE users (id INT PRIMARY KEY)",
			"CREATE TABLE orders (a INT, b INT, c INT, d INT"+fmt.Sprintf(strings.Repeat(", FOREIGN KEY (%s) REFERENCES users (id)", 4), "a", "b", "c", "d")+")")
		script := sh.check().Before
		runScript(t, d, script[:slices.IndexFunc(script, func(s string) bool { return strings.Contains(s, "MODIFY") })])
		// The server gives the new key the name that a's had, and would give a's the name of b's.
		testdb.Exec(t, db, "ALTER TABLE orders ADD FOREIGN KEY (c) REFERENCES users (id)", "ALTER TABLE orders RENAME COLUMN d TO e")

		runScript(t, d, sh.check().Before)
		var columns string
		must(t, db.QueryRow(`SELECT GROUP_CONCAT(column_name ORDER BY column_name) FROM information_schema.key_column_usage
			WHERE table_schema = DATABASE() AND referenced_table_name = 'users'`).Scan(&columns))
		equal(t, columns, "a,b,c")
		findings := sh.check().Findings
		equal(t, len(findings), 1)
		contains(t, findings[0].Problem, "FOREIGN KEY (`d`)")
	})
}
