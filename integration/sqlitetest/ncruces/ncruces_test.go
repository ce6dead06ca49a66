package ncruces_test

import (
	"testing"

	_ "github.com/ncruces/go-sqlite3/driver" // registers "sqlite3", as mattn does

	"github.com/firnid/firn/integration/sqlitetest"
)

func TestMain(m *testing.M) { sqlitetest.Main(m) }

func TestFirnLeavesTheApplicationAlone(t *testing.T) { sqlitetest.Run(t, "sqlite3") }
