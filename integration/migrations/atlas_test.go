package migrations

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"testing"
	"time"

	"ariga.io/atlas/sql/migrate"
	"ariga.io/atlas/sql/mysql"
	"ariga.io/atlas/sql/postgres"
	"ariga.io/atlas/sql/schema"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/internal/testdb"
)

func (s *shop) atlas() migrate.Driver {
	driver, err := map[testdb.Kind]func(schema.ExecQuerier) (migrate.Driver, error){testdb.MySQL: mysql.Open, testdb.Postgres: postgres.Open}[s.database.Kind](s.db)
	must(s.T, err)
	return driver
}

// dropWithAtlas does to a table what "atlas schema apply" does if the desired schema lacks it.
func (s *shop) dropWithAtlas(table string) error {
	driver := s.atlas()
	found, err := driver.InspectSchema(s.Context(), "", &schema.InspectOptions{Tables: []string{table}})
	must(s.T, err)
	return driver.ApplyChanges(s.Context(), []schema.Change{&schema.DropTable{T: found.Tables[0]}})
}

func TestAProcessThatStartsAfterADropOnMySQLIsAboveEveryLease(t *testing.T) {
	each(t, []testdb.Kind{testdb.MySQL}, func(s *shop) {
		open := func() *assigner.Generator { // It does not renew during the test.
			ids, err := assigner.Open(s.Context(), s.db, assigner.WithWorkers(7, 7), assigner.WithLease(10*time.Minute))
			must(s.T, err)
			s.Cleanup(func() { ids.Close() })
			return ids
		}
		testdb.Exec(s, s.db, "CREATE TABLE users (id BIGINT PRIMARY KEY)")
		if early := open().Status().Early; early != 0 {
			s.Errorf("in a new database, timestamps are %v early", early)
		}
		roster, err := assigner.Workers(s.Context(), s.db)
		must(s.T, err)

		yesterday := s.database.With("timestamp", fmt.Sprint(time.Now().Add(-24*time.Hour).Unix()))
		testdb.Exec(s, yesterday.Open(s), "CREATE TABLE orders (id BIGINT PRIMARY KEY)")
		must(s.T, errors.Join(s.dropWithAtlas("firn_workers"), s.dropWithAtlas("firn_workers_layout")))
		id, err := open().Next(s.Context())
		must(s.T, err)
		if got, lost := roster.Layout.Decode(id).Time, roster.Workers[0].Until; got.Before(lost) {
			s.Errorf("issued an ID for %v, inside a lease that ends at %v", got, lost)
		}
	})
}

// Atlas drops the tables that it inspects and that the desired schema lacks.
func TestTheManualsPatternsHideFirnsTablesFromAtlas(t *testing.T) {
	page, err := os.ReadFile("../../docs/migrating.md")
	must(t, err)
	var patterns []string
	for _, match := range regexp.MustCompile(`--exclude '([^']*)'`).FindAllSubmatch(page, -1) {
		patterns = append(patterns, string(match[1]))
	}
	each(t, both, func(s *shop) {
		s.oldGORM()
		s.snowflakes()
		s.bridge()
		driver := s.atlas()
		isApplications := func(found *schema.Schema) bool {
			return slices.EqualFunc(found.Tables, []string{"orders", "users"}, func(t *schema.Table, name string) bool { return t.Name == name })
		}

		all, err := driver.InspectSchema(s.Context(), "", nil)
		must(s.T, err)
		one, err := driver.InspectSchema(s.Context(), "", &schema.InspectOptions{Exclude: patterns})
		must(s.T, err)
		if isApplications(all) || !isApplications(one) {
			s.Errorf("Atlas sees %d tables, and %d with %q", len(all.Tables), len(one.Tables), patterns)
		}
		if s.database.Kind == testdb.Postgres { // A URL with no search_path means every schema.
			realm, err := driver.InspectRealm(s.Context(), &schema.InspectRealmOption{Exclude: patterns})
			must(s.T, err)
			if !isApplications(realm.Schemas[0]) {
				s.Errorf("Atlas sees %d tables with %q", len(realm.Schemas[0].Tables), patterns)
			}
		}
	})
}
