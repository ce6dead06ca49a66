package assigner_test

import (
	"database/sql"
	"os/exec"
	"strings"
	"testing"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/storetest"
	"github.com/firnid/firn/integration/internal/testdb"
)

func sqlStoreOn(t *testing.T, db *sql.DB) assigner.Store {
	t.Helper()
	store, err := assigner.NewSQLStore(t.Context(), db)
	if err != nil {
		t.Fatal(err)
	}
	return store
}

func TestTheTableConforms(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		t.Parallel()
		storetest.Run(t, func(t *testing.T) assigner.Store { return sqlStoreOn(t, d.Open(t)) })
	})
}

func TestTheStoreOfAnInMemoryDatabaseConforms(t *testing.T) {
	db := testdb.Database{Kind: testdb.SQLite, DSN: ":memory:"}.Open(t)
	storetest.Run(t, func(t *testing.T) assigner.Store { return sqlStoreOn(t, db) })
}

func TestAProgramLinksOnlyTheClientOfItsStore(t *testing.T) {
	clients := map[string]string{
		"./redisstore": "github.com/redis/go-redis/v9",
		"./zkstore":    "github.com/go-zookeeper/zk",
		"./nacosstore": "net/http",
	}
	for _, pkg := range []string{".", "../segment", "./storetest", "./redisstore", "./zkstore", "./nacosstore"} {
		out, err := exec.CommandContext(t.Context(), "go", "list", "-C", "../../assigner", "-deps", pkg).CombinedOutput()
		if err != nil {
			t.Fatalf("go list: %v\n%s", err, out)
		}
		for store, client := range clients {
			if linked := strings.Contains(string(out), "\n"+client+"\n"); linked != (store == pkg) {
				t.Errorf("package %s links %s: %t", pkg, client, linked)
			}
		}
	}
}
