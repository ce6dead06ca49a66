package glebarez_test

import (
	"testing"

	_ "github.com/glebarez/go-sqlite" // registers "sqlite", as modernc does

	"github.com/firnid/firn/integration/sqldb/sqlite"
)

func TestMain(m *testing.M) { sqlite.Main(m) }

func TestFirnLeavesTheApplicationAlone(t *testing.T) { sqlite.Run(t, "sqlite") }
