package ncruces_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"

	_ "github.com/ncruces/go-sqlite3/driver"  // registers "sqlite3", as mattn does
	_ "github.com/ncruces/go-sqlite3/vfs/xts" // encrypts

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/integration/sqldb/sqlite"
)

func TestMain(m *testing.M) { sqlite.Main(m) }

func TestFirnLeavesTheApplicationAlone(t *testing.T) { sqlite.Run(t, "sqlite3") }

func TestANewEncryptedDatabaseWorks(t *testing.T) {
	db, err := sql.Open("sqlite3", "file:"+filepath.Join(t.TempDir(), "app.db")+"?vfs=xts&textkey=secret")
	if err != nil {
		t.Fatal(err)
	}
	g, err := assigner.Open(t.Context(), db)
	if err == nil {
		err = g.Close()
	}
	if err = errors.Join(err, db.Close()); err != nil {
		t.Error(err)
	}
}
