package sqltype

import (
	"math"
	"os"
	"reflect"
	"testing"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/integration/sqltype/keys"
	"github.com/firnid/firn/sqltype"
)

func TestMain(m *testing.M) { testdb.Main(m) }

// A float64 cannot hold sample.
const (
	sample     = 2139262887754630731
	sampleText = "2139262887754630731"
)

var (
	sampleBase58 = sqltype.ID(sample).Base58()
	extremes     = []sqltype.ID{-math.MaxInt64, -1, 0, 1<<53 + 1, sample, math.MaxInt64}
)

// A record has each kind of ID, tagged for every library.
type record struct {
	ID     sqltype.ID       `db:"id" redis:"id" yaml:"id" xml:"id,attr"`
	Short  sqltype.Base58ID `db:"short" redis:"short" yaml:"short" xml:"short"`
	Parent *sqltype.ID      `db:"parent" redis:"parent,omitempty" yaml:"parent" xml:"parent"`
	Coupon sqltype.NullID   `db:"coupon" redis:"coupon" yaml:"coupon" xml:"coupon"`
	Typed  keys.ShopID      `db:"typed" redis:"typed" yaml:"typed" xml:"typed"`
	Owner  keys.UserID      `db:"owner" redis:"owner" yaml:"owner" xml:"owner"`
}

func newRecord(id sqltype.ID) record {
	return record{id, sqltype.Base58ID(id), &id, sqltype.NullID{ID: id, Valid: true}, keys.ShopID(id), keys.UserID{ID: id}}
}

// records are in order of ID. The last has its nullable fields absent.
func records() (all []record) {
	for _, id := range extremes {
		all = append(all, newRecord(id))
	}
	all[len(all)-1].Parent, all[len(all)-1].Coupon = nil, sqltype.NullID{}
	return all
}

const manual = "../../docs/ids.md"

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	check(t, err)
	return string(text)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}
