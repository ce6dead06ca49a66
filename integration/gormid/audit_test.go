package gormid

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

// finds checks Audit's findings, each written as "kind table.column".
func (e *env) finds(db *gorm.DB, models []any, want ...string) {
	e.Helper()
	findings, err := gormid.Audit(e.Context(), db, models...)
	e.must(err)
	var got []string
	for _, f := range findings {
		got = append(got, fmt.Sprint(f.Kind, " ", f.Table, ".", f.Column))
		if f.Problem == "" || !strings.HasPrefix(f.String(), f.Table) || f.Fix == "" || !strings.HasSuffix(f.String(), f.Fix) {
			e.Errorf("a finding reads %q", f)
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		e.Errorf("got %q, want %q", findings, want)
	}
}

var auditCases = table{
	"Audit finds nothing in tables that the plugin migrated, and changes none": func(e *env) {
		equal(e, "changes", len(e.changes(func() {
			e.finds(e.db, []any{&User{}, &Order{}, &Invoice{}, &Serial{}, &Random{}, &Manual{}, &Texted{}, &Firn{}, &Modelled{}, &Tenanted{}})
		})), 0)
	},
	"Audit says which findings wait for a script": func(e *env) {
		type Moving struct {
			ID      int64
			OwnerID int32 `firn:"fill"`
		}
		key := map[testdb.Kind]string{testdb.SQLite: "INTEGER", testdb.Postgres: "SERIAL"}[e.Kind]
		e.table("movings", "id "+cmp.Or(key, "INT AUTO_INCREMENT")+" PRIMARY KEY, owner_id BIGINT")
		findings, err := gormid.Audit(e.Context(), e.withIntegerKeys(), &Moving{})
		e.must(err)
		var got []string
		for _, f := range findings {
			got = append(got, f.Column+":"+f.Script)
		}
		want := map[testdb.Kind]string{testdb.SQLite: "[id:after owner_id:]", testdb.Postgres: "[id:before owner_id:]"}[e.Kind]
		equal(e, "scripts", fmt.Sprint(got), cmp.Or(want, "[id:before id:after owner_id:]"))
	},
	"Audit writes to no schema, which other goroutines may be using": func(e *env) {
		stmt := gorm.Statement{DB: e.db}
		e.must(stmt.Parse(&Invoice{}))
		number := stmt.Schema.LookUpField("Number")
		before := fmt.Sprintf("%p", number.Set)
		e.finds(e.db, []any{&Invoice{}})
		equal(e, "setter", fmt.Sprintf("%p", number.Set), before)
	},
	"Audit follows an application through its move": func(e *env) {
		type Role struct{ ID uint }
		type Meeting struct {
			ID        uint
			ClientID  uint32
			SysRoleID int  `json:",string"`
			ParentId  uint //nolint:revive // as applications write it
			ZoneID    int32
		}
		type Client struct {
			gorm.Model
			Meetings []Meeting `gorm:"constraint:-"`
			Roles    []Role    `gorm:"many2many:client_roles"`
		}
		models := []any{&Client{}}
		e.migrate(e.withoutPlugin(), &Client{}, &Meeting{}, &Role{})
		e.Cleanup(func() { e.must(e.db.Migrator().DropTable("client_roles")) })
		e.finds(e.db, models)

		want := []string{"narrow meetings.client_id"}
		if e.Kind != testdb.Postgres {
			want = append(want, "filled-twice clients.id", "filled-twice meetings.id", "filled-twice roles.id")
		}
		if e.Kind.IsMySQL() {
			want = append(want, "narrow meetings.client_id") // the column too
		}
		e.finds(e.open(e.pool, &gorm.Config{}, firntest.NewCounter(1<<52), gormid.WithIntegerKeys()), models, want...)
		e.finds(e.withIntegerKeys(), models, want...)
		e.finds(e.open(e.pool, &gorm.Config{}, e.ids, gormid.WithIntegerKeys()), models, append(want,
			"json-number clients.id", "json-number meetings.id", "json-number roles.id", "json-number meetings.client_id", "json-number meetings.parent_id")...)
	},
	"Audit finds columns that do not suit their IDs": func(e *env) {
		type Odd struct {
			ID                         sqltype.ID
			Small, Words, Float, Fixed sqltype.ID
			Tagged                     int64 `firn:"fill" gorm:"type:int(11)"`
			Gone                       sqltype.NullID
			Code                       string `firn:"fill"`
		}
		type Absent struct{ ID sqltype.ID }
		type Misspelt struct {
			ID int64 `firn:"fil"`
		}
		e.table("odds", "id BIGINT PRIMARY KEY, tagged BIGINT, small INT, words VARCHAR(32), "+e.db.Statement.Quote("float")+" DOUBLE PRECISION, fixed DECIMAL(20), code VARCHAR(10)")
		want := []string{"text odds.words", "narrow odds.float", "missing odds.gone", "missing absents.", "invalid misspelts."}
		if e.Kind != testdb.SQLite {
			want = append(want, "narrow odds.tagged", "narrow odds.small", "narrow odds.code")
		}
		e.finds(e.db, []any{&Odd{}, Absent{}, &Misspelt{}}, want...)
	},
	"Audit finds a key that nobody fills": func(e *env) {
		type Orphan struct{ gorm.Model }
		e.migrate(e.withIntegerKeys(), &Orphan{})
		e.finds(e.withIntegerKeys(), []any{&Orphan{}})
		if e.Kind == testdb.Postgres {
			e.ok(e.db.Exec("ALTER TABLE orphans ALTER id DROP DEFAULT"))
		}
		e.finds(e.db, []any{&Orphan{}}, "unfilled orphans.id")
		e.finds(e.withIntegerKeys(gormid.WithoutTables("orphans")), []any{&Orphan{}}, "unfilled orphans.id")
	},
	"Audit knows what guards a key, and what refuses one": func(e *env) {
		type Guarded struct{ ID sqltype.ID }
		switch e.Kind {
		case testdb.SQLite:
			e.table("guardeds", "id INTEGER PRIMARY KEY")
			e.finds(e.db, []any{&Guarded{}}, "filled-twice guardeds.id")
			e.ok(e.db.Exec("CREATE TRIGGER firn_key_guardeds BEFORE INSERT ON guardeds WHEN NEW.id = -1 BEGIN SELECT RAISE(ABORT, 'no key'); END"))
			e.finds(e.db, []any{&Guarded{}})
		case testdb.Postgres:
			e.table("guardeds", "id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY")
			e.finds(e.db, []any{&Guarded{}}, "filled-twice guardeds.id")
			e.ok(e.db.Exec("ALTER TABLE guardeds ALTER id SET GENERATED BY DEFAULT"))
			e.finds(e.db, []any{&Guarded{}})
		}
	},
	"Audit fails when it cannot look": func(e *env) {
		cancelled, cancel := context.WithCancel(e.Context())
		cancel()
		audit := func(ctx context.Context, db *gorm.DB, models ...any) *gorm.DB {
			_, err := gormid.Audit(ctx, db, models...)
			return &gorm.DB{Error: err}
		}
		e.failsWith(audit(cancelled, e.db, &Tag{}), context.Canceled)
		closed := e.Open(e.T)
		db := e.open(closed, &gorm.Config{}, e.ids)
		e.must(closed.Close())
		e.fails(audit(e.Context(), db, &Tag{}), "closed")
		e.fails(audit(e.Context(), e.withoutPlugin(), &Tag{}), "db.Use")
		e.fails(audit(e.Context(), e.db), "models")
		e.fails(audit(e.Context(), nil, &Tag{}), "database")
		e.fails(audit(e.Context(), e.db, "tags"), "string")
	},
}
