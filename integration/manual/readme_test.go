package manual

import (
	"context"
	"errors"
	"testing"

	"entgo.io/ent/dialect"
	"gorm.io/driver/sqlite"
	"gorm.io/gorm"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/entid"
	"github.com/firnid/firn/examples/ent/ent"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

type Order struct {
	ID     sqltype.ID `json:"id"`
	UserID sqltype.ID `json:"user_id"`
}

func TestTheREADMEsLinesFillKeys(t *testing.T) {
	sqlDB := testdb.New(t, testdb.SQLite).Open(t)
	db, err := gorm.Open(sqlite.New(sqlite.Config{Conn: sqlDB}))
	if err != nil {
		t.Fatal(err)
	}
	run := func(ctx context.Context) error {
		ids, err := assigner.Open(ctx, sqlDB)
		if err != nil {
			return err
		}
		defer ids.Close()

		err = db.Use(gormid.New(ids))

		client := ent.NewClient(ent.Driver(entid.OpenDB(dialect.SQLite, sqlDB)))
		client.Use(entid.Hook(ids))

		if err := errors.Join(err, client.Schema.Create(ctx)); err != nil {
			return err
		}
		order := Order{UserID: client.User.Create().SetName("Ada").SaveX(ctx).ID}
		purchases := db.Table("purchases").Session(&gorm.Session{})
		err = errors.Join(purchases.AutoMigrate(&order), purchases.Create(&order).Error)
		if order.UserID < 1e18 || order.ID <= order.UserID {
			t.Errorf("the keys are %+v", order)
		}
		return err
	}
	if err := run(t.Context()); err != nil {
		t.Fatal(err)
	}
}
