package migrations

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"ariga.io/atlas/sql/migrate"
	"ariga.io/atlas/sql/mysql"
	"ariga.io/atlas/sql/postgres"
	"ariga.io/atlas/sql/schema"

	"github.com/firnid/firn/integration/internal/testdb"
)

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
		driver, err := map[testdb.Kind]func(schema.ExecQuerier) (migrate.Driver, error){testdb.MySQL: mysql.Open, testdb.Postgres: postgres.Open}[s.database.Kind](s.db)
		must(s.T, err)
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
