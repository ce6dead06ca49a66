package glebarez_test

import (
	"testing"

	_ "github.com/glebarez/go-sqlite" // registers "sqlite", as modernc does

	"github.com/firnid/firn/integration/sqlitetest"
)

func TestMain(m *testing.M) { sqlitetest.Main(m) }

func TestFirnLeavesTheApplicationAlone(t *testing.T) { sqlitetest.Run(t, "sqlite") }
