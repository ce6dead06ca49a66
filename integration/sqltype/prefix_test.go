package sqltype

import (
	"context"
	"encoding/json"
	"encoding/xml"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"
	"github.com/jackc/pgx/v5"
	"go.yaml.in/yaml/v3"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
	"github.com/firnid/firn/integration/internal/gormdb"
	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/opaque"
	"github.com/firnid/firn/sqltype"
)

type Buyer struct {
	ID       sqltype.Of[Buyer]
	Invoices []Invoice `json:",omitempty"`
}

type Invoice struct {
	ID      sqltype.Of[Invoice]
	BuyerID *sqltype.Of[Buyer]
	Buyer   *Buyer  `json:",omitempty"`
	Labels  []Label `json:",omitempty" gorm:"many2many:invoice_labels"`
	Total   int     `json:"-"`
}

type Label struct{ ID sqltype.Of[Label] }

func (Buyer) IDPrefix() string   { return "buy" }
func (Invoice) IDPrefix() string { return "inv" }
func (Label) IDPrefix() string   { return "lab" }

// shop returns a buyer with three invoices, of which the first has a label.
func shop(t *testing.T, d testdb.Database) (*gorm.DB, Buyer) {
	db, err := gorm.Open(gormdb.Dialector(d.Kind, d.Open(t)), &gorm.Config{Logger: logger.Discard})
	check(t, err)
	check(t, db.Use(gormid.New(firntest.NewCounter(sample))))
	check(t, db.AutoMigrate(&Buyer{}, &Invoice{}, &Label{}))
	buyer := Buyer{Invoices: []Invoice{{Labels: []Label{{}}}, {}, {}}}
	check(t, db.Create(&buyer).Error)
	return db, buyer
}

func TestGORMBindsAPrefixedKeyAsANumberHoweverItIsPassed(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db, buyer := shop(t, d)
		id := buyer.Invoices[1].ID
		ids := []sqltype.Of[Invoice]{id, 1}
		for i, condition := range [][]any{
			{id},
			{&id},
			{id, ids[1]},
			{id.String()},
			{fmt.Sprint(id)},
			{ids},
			{&ids},
			{[]any{id}},
			{[]*sqltype.Of[Invoice]{&id}},
			{"id", id},
			{"id = ?", id},
			{"id IN ?", ids},
			{"id = @id", map[string]any{"id": id}},
			{fmt.Sprintf("id = %v", id)},
			{map[string]any{"id": id, "buyer_id": buyer.ID}},
			{map[string]any{"id": ids}},
			{Invoice{ID: id, BuyerID: &buyer.ID}},
			{clause.Eq{Column: "id", Value: ids}},
			{gorm.Expr("id = ?", id)},
		} {
			var first, found Invoice
			var others []Invoice
			tx := db.Begin()
			check(t, tx.First(&first, condition...).Error)
			check(t, tx.Where(condition[0], condition[1:]...).Take(&found).Error)
			check(t, tx.Not(condition[0], condition[1:]...).Find(&others).Error)
			updated := tx.Model(&Invoice{}).Where(condition[0], condition[1:]...).Update("total", 1).RowsAffected
			deleted := tx.Delete(&Invoice{}, condition...).RowsAffected
			check(t, tx.Rollback().Error)
			_, twoColumns := condition[0].(Invoice) // GORM negates each of them
			if m, ok := condition[0].(map[string]any); ok {
				twoColumns = len(m) == 2
			}
			if first.ID != id || found.ID != id || len(others) != 2 && !twoColumns || updated != 1 || deleted != 1 {
				t.Errorf("condition %d: found %d, %d and %d others; updated %d, deleted %d", i, first.ID, found.ID, len(others), updated, deleted)
			}
			if sql := db.ToSQL(func(tx *gorm.DB) *gorm.DB { return tx.First(&Invoice{}, condition...) }); strings.Contains(sql, "inv_") {
				t.Errorf("condition %d: %s", i, sql)
			}
		}
	})
}

func TestGORMFollowsPrefixedForeignKeys(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		db, buyer := shop(t, d)
		first, label := buyer.Invoices[0], buyer.Invoices[0].Labels[0]
		var loaded Invoice
		check(t, db.Joins("Buyer").Preload("Labels", label.ID).First(&loaded, first.ID).Error)
		text, err := json.Marshal(loaded)
		check(t, err)
		equal(t, string(text), fmt.Sprintf(`{"ID":"inv_%s","BuyerID":"buy_%s","Buyer":{"ID":"buy_%[2]s"},"Labels":[{"ID":"lab_%s"}]}`, first.ID.Base58(), sampleBase58, label.ID.Base58()))
		firntest.NoRoundedNumbers(t, text)

		check(t, db.Model(&first).Association("Labels").Replace(&Label{}, &Label{}))
		equal(t, db.Model(&first).Association("Labels").Count(), 2)
		check(t, db.Model(&buyer).Association("Invoices").Delete(&Invoice{ID: buyer.Invoices[1].ID}))
		check(t, db.Model(&Invoice{}).Create(map[string]any{"buyer_id": buyer.ID}).Error)
		check(t, db.Save(&first).Error)
		var again Buyer
		check(t, db.Preload("Invoices.Labels").First(&again, buyer.ID).Error)
		equal(t, len(again.Invoices), 3)

		var rows []map[string]any
		check(t, db.Model(&Invoice{}).Select("id", "buyer_id").Find(&rows, first.ID).Error)
		text, err = json.Marshal(rows)
		check(t, err)
		equal(t, string(text), `[{"buyer_id":"`+buyer.ID.Text()+`","id":"`+first.ID.Text()+`"}]`)
	})
}

// A map from a JSON body has the text, not the key.
func TestGORMDoesNotStoreAPrefixedKeysText(t *testing.T) {
	testdb.Each(t, func(t *testing.T, d testdb.Database) {
		d.DSN = strings.Replace(d.DSN, "_fk=1", "_fk=0", 1) // SQLite's default, with which a BIGINT takes any text
		db, buyer := shop(t, d)
		for i, result := range []*gorm.DB{
			db.Model(&Invoice{}).Create(map[string]any{"buyer_id": buyer.ID.Text()}),
			db.Model(&Invoice{}).Create(map[string]any{"id": sqltype.Of[Invoice](7).Text()}),
			db.Model(&buyer.Invoices[1]).Updates(map[string]any{"buyer_id": buyer.ID.Text()}),
			db.Model(&Invoice{}).Where(buyer.Invoices[2].ID).Update("buyer_id", buyer.ID.Text()),
		} {
			if result.Error == nil {
				t.Errorf("write %d succeeded", i)
			}
		}
		var invoices []Invoice
		check(t, db.Find(&invoices, Invoice{BuyerID: &buyer.ID}).Error)
		equal(t, len(invoices), 3)
	})
}

func TestHumaBindsAPrefixedKey(t *testing.T) {
	type input struct {
		ID sqltype.Of[Label] `path:"id"`
	}
	type output struct{ Body sqltype.Of[Label] }
	mux := http.NewServeMux()
	huma.Get(humago.New(mux, huma.DefaultConfig("Labels", "1")), "/{id}", func(_ context.Context, in *input) (*output, error) { return &output{in.ID}, nil })
	expect(t, mux, http.MethodGet, "/lab_"+sampleBase58, "", "", `"lab_`+sampleBase58+`"`)
	equal(t, serve(mux, httptest.NewRequest(http.MethodGet, "/"+sampleText, nil)).Code, http.StatusUnprocessableEntity)
}

func TestOtherFormatsRoundTripAPrefixedKey(t *testing.T) {
	for _, f := range []format{{xml.Marshal, xml.Unmarshal}, {yaml.Marshal, yaml.Unmarshal}, bsonFormat, msgpackFormat, gobFormat} {
		checkConverts(t, f, Label{sample}, Label{sample})
	}
}

// These modes write a parameter as text, with no type from the server.
func TestPgxSendsAPrefixedKeyAsANumberInEveryMode(t *testing.T) {
	conn, err := pgx.Connect(t.Context(), testdb.New(t, testdb.Postgres).DSN)
	check(t, err)
	defer conn.Close(t.Context())
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		var got sqltype.Of[Label]
		check(t, conn.QueryRow(t.Context(), "SELECT $1::bigint + 1", mode, sqltype.Of[Label](sample)).Scan(&got))
		equal(t, got, sample+1)
	}
}

func TestAnOpaqueTokenHidesAPrefixedKey(t *testing.T) {
	codec, err := opaque.New(strings.Repeat("5a", 32))
	check(t, err)
	type public struct {
		ID sqltype.Of[Invoice] `json:"-" opaque:"id,kind=invoice"`
	}
	text, err := codec.Marshal(public{sample})
	check(t, err)
	equal(t, string(text), `{"id":"`+codec.Encode("invoice", sample)+`"}`)
	var back public
	check(t, codec.Unmarshal(text, &back))
	equal(t, back.ID, sample)
	if _, err := codec.Marshal(Label{sample}); err == nil || codec.Unmarshal([]byte(`{"id":"inv_`+sampleBase58+`"}`), &back) == nil {
		t.Error("the codec wrote or read a prefixed key, which anyone can decode")
	}
}
