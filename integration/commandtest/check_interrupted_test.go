package commandtest_test

import (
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
