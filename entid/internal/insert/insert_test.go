package insert_test

import (
	"fmt"
	"strings"
	"testing"

	"entgo.io/ent/dialect"

	"github.com/firnid/firn/entid/internal/insert"
)

const mysql, postgres, sqlite = dialect.MySQL, dialect.Postgres, dialect.SQLite

func TestParseFindsTheArgumentOfEachKey(t *testing.T) {
	for _, c := range []struct {
		dialect, query string
		args           int
		want           string
	}{
		{mysql, "INSERT INTO `db`.`t` (`a`, `id`) VALUES (NULL, ?), (?, ?)", 3, "`db`.`t` [0 2] false "},
		{mysql, "INSERT INTO t (a, id) VALUES (ST_GeomFromText(?, 4326), ?) ON DUPLICATE KEY UPDATE a = ?", 3, "t [1] true "},
		{mysql, `INSERT INTO t (a, id) VALUES (CONCAT(?, 'it\'s ?', "), ?"), ?) # ON DUPLICATE KEY ?`, 2, "t [1] false "},
		{mysql, "INSERT INTO t (a, id) VALUES (1--?, ?)", 2, "t [1] false "},
		{sqlite, "/* ? ' */ insert\r\n into t (`on`, id)\tvalues ('\\', ?) -- ?\n on conflict do nothing returning `id`;", 1, "t [0] true `id`"},
		{sqlite, "INSERT INTO t (a, id) VALUES (?, ? + 0), (?, 7)", 3, "t [-1 -1] false "},
		{postgres, `INSERT INTO "t" ("a", "id") VALUES (ARRAY[$2, $2]::text[], $1), (E'\'$9' || $x$ ), $9 $x$, $3) RETURNING "id"`, 3, `"t" [0 2] false "id"`},
		{postgres, `INSERT INTO t (id) VALUES ($1) ON CONFLICT (a, b) WHERE c ? 'd' DO UPDATE SET a = f(1, 2), b = 3 WHERE id IN ($2, $3) RETURNING id`, 3, "t [0] true id"},
		{postgres, `INSERT INTO t (id) VALUES ($1) ON CONFLICT ON CONSTRAINT "do" DO NOTHING`, 1, "t [0] true "},
	} {
		s, err := insert.Parse(c.dialect, c.query, c.args)
		if err != nil {
			t.Errorf("%s: %v", c.query, err)
			continue
		}
		var keys []int
		for row := range s.Rows() {
			keys = append(keys, s.Arg(row, s.Column("id")))
		}
		if got := fmt.Sprintf("%s %v %v %s", s.Table, keys, s.Upsert, s.Returning); got != c.want {
			t.Errorf("%s: got %q, want %q", c.query, got, c.want)
		}
	}
}

func TestParsePassesOverWhatInsertsNoValues(t *testing.T) {
	for _, query := range []string{"", "SELECT `into`, 'INSERT INTO' FROM t", "INSERT INTO t DEFAULT VALUES", "INSERT INTO t VALUES ()"} {
		if s, err := insert.Parse(sqlite, query, 0); s != nil || err != nil {
			t.Errorf("%s: got %v and %v", query, s, err)
		}
	}
}

func TestParseRefusesOtherInserts(t *testing.T) {
	for _, query := range []string{
		"INSERT IGNORE INTO t (id) VALUES (?)",
		"SET @a = 1; INSERT INTO t (id) VALUES (?)",
		"INSERT INTO t (id) SELECT ?",
		"INSERT INTO t (id) VALUES (?); DELETE FROM t",
		"INSERT INTO t (id) VALUES (?) AS new ON DUPLICATE KEY UPDATE id = new.id",
		"INSERT INTO t (id) VALUES (?) ON CONFLICT DO UPDATE SET (id, a) = (1, 2)",
		"INSERT INTO t (id) VALUES (?) RETURNING id, a",
		"INSERT INTO t (id) VALUES (?) /* no end",
		"INSERT INTO t (id, a) VALUES (?, 'no end)",
		"INSERT INTO t (id, a) VALUES (?)",
		"INSERT INTO t (id, a) VALUES (?, ?)",
	} {
		if _, err := insert.Parse(mysql, query, 1); err == nil {
			t.Errorf("%s: no error", query)
		}
	}
}

func TestKeepChangesOnlyTheColumnsAssignment(t *testing.T) {
	const head = "INSERT INTO `db`.`t` (`id`) VALUES (?) ON DUPLICATE KEY UPDATE "
	for given, want := range map[string]string{
		"`id` = VALUES(`id`), `a` = VALUES(`id`) /* end */": "`id` = `t`.`id`, `a` = VALUES(`id`), last = 1 /* end */",
		"a = ' `id` = VALUES(`id`)';":                       "a = ' `id` = VALUES(`id`)', last = 1;",
		"t.ID = excluded.id":                                "t.ID = `t`.`id`, last = 1",
		"id = LAST_INSERT_ID(`t`.`id`)":                     "id = `t`.`id`, last = 1",
		"id = VALUES(id) + 1":                               "",
		"id = NULL":                                         "",
	} {
		s, err := insert.Parse(mysql, head+given, 1)
		if err != nil {
			t.Fatal(err)
		}
		if got, err := s.Keep(0, "last = 1"); strings.TrimPrefix(got, head) != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %q and %v, want %q", given, got, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(`INSERT INTO t (a, id) VALUES (f($1, E'\''), $2) ON CONFLICT (a) DO UPDATE SET id = excluded.id WHERE $$a$$ RETURNING id`, 2)
	f.Add("INSERT INTO t (id) VALUES (?), (?) ON DUPLICATE KEY UPDATE `id` = VALUES(`id`) -- a", 2)
	f.Fuzz(func(t *testing.T, query string, args int) {
		args &= 7
		for _, name := range []string{mysql, postgres, sqlite} {
			s, _ := insert.Parse(name, query, args)
			if s == nil {
				continue
			}
			if arg := s.Arg(s.Rows()-1, len(s.Columns)-1); arg >= args {
				t.Errorf("argument %d of %d", arg, args)
			}
			if kept, err := s.Keep(0, ""); err == nil {
				if again, err := insert.Parse(name, kept, args); again == nil || again.Rows() != s.Rows() {
					t.Errorf("%s became %s: %v", query, kept, err)
				}
			}
		}
	})
}
