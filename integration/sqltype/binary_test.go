package sqltype

import (
	"bytes"
	"encoding/gob"
	"errors"
	"math"
	"testing"

	"github.com/vmihailenco/msgpack/v5"
	"go.mongodb.org/mongo-driver/v2/bson"

	"github.com/firnid/firn/integration/sqltype/keys"
	"github.com/firnid/firn/sqltype"
)

type format struct {
	marshal   func(any) ([]byte, error)
	unmarshal func([]byte, any) error
}

var (
	bsonFormat    = format{bson.Marshal, bson.Unmarshal}
	msgpackFormat = format{msgpack.Marshal, msgpack.Unmarshal}
	gobFormat     = format{
		func(v any) ([]byte, error) {
			var b bytes.Buffer
			err := gob.NewEncoder(&b).Encode(v)
			return b.Bytes(), err
		},
		func(data []byte, v any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(v) },
	}
)

// convert writes from in the format, and reads it as a T.
func convert[T any](t *testing.T, f format, from any) (to T, err error) {
	t.Helper()
	data, err := f.marshal(from)
	check(t, err)
	err = f.unmarshal(data, &to)
	return to, err
}

func checkConverts[T any](t *testing.T, f format, from any, want T) {
	t.Helper()
	got, err := convert[T](t, f, from)
	check(t, err)
	equal(t, got, want)
}

// recordOf is a record before a migration, or in another language.
type recordOf[T any] struct{ ID, Short, Parent, Coupon, Typed, Owner T }

func filled[T any](v T) recordOf[T] { return recordOf[T]{v, v, v, v, v, v} }

func TestBinaryFormatsRoundTrip(t *testing.T) {
	type document struct {
		Records []record
		Coupons []sqltype.NullID
		ByID    map[sqltype.ID]keys.UserID
	}
	want := document{records(), []sqltype.NullID{{}, {Valid: true}}, map[sqltype.ID]keys.UserID{sample: {ID: sample}}}
	for name, f := range map[string]format{"BSON": bsonFormat, "gob": gobFormat, "msgpack": msgpackFormat} {
		t.Run(name, func(t *testing.T) { checkConverts(t, f, want, want) })
	}
}

func TestBSONHasIntegers(t *testing.T) {
	checkConverts(t, bsonFormat, newRecord(sample), filled[any](int64(sample)))
	zero := int64(0)
	checkConverts(t, bsonFormat, record{}, recordOf[any]{zero, zero, nil, nil, zero, zero})
	if _, err := bson.Marshal(record{ID: sqltype.Unset}); err == nil {
		t.Error("BSON stored Unset")
	}
}

func TestBSONReadsWhatOthersStored(t *testing.T) {
	for _, stored := range []any{int32(42), int64(42), 42.0, "42", bson.M{"id": int64(42)}, bson.M{"base58id": int64(42)}} {
		checkConverts(t, bsonFormat, filled(stored), newRecord(42))
	}
	type fieldsOnly sqltype.NullID // as a driver stores it without MarshalBSONValue
	for _, want := range []sqltype.NullID{{}, {ID: sample, Valid: true}} {
		checkConverts(t, bsonFormat, bson.M{"coupon": fieldsOnly(want)}, record{Coupon: want})
	}
	for _, bad := range []any{float64(sample), 1.5, "x", bson.NewObjectID(), bson.D{{Key: "id", Value: int64(1)}, {Key: "x", Value: 1}}} {
		if _, err := convert[record](t, bsonFormat, bson.M{"id": bad}); !errors.Is(err, sqltype.ErrInvalid) {
			t.Errorf("%v gives %v", bad, err)
		}
	}
}

func TestMsgpackReadsWhatWasCachedBeforeAMigration(t *testing.T) {
	for shift := range 63 {
		for _, n := range []int64{1 << shift, 1<<shift - 1, -1 << shift, -1<<shift - 1} {
			want := newRecord(sqltype.ID(n))
			// These give fixed-width and shortest integers, a string and bytes.
			for _, cached := range []any{n, int(n), want.ID.String(), []byte(want.ID.String())} {
				checkConverts(t, msgpackFormat, filled(cached), want)
			}
		}
	}
	checkConverts(t, msgpackFormat, filled(uint64(sample)), newRecord(sample))
	checkConverts(t, msgpackFormat, filled[any](nil), record{})
	checkConverts(t, msgpackFormat, []byte{}, sqltype.NullID{})
	for _, bad := range []any{uint64(math.MaxInt64 + 1), int64(sqltype.Unset), float64(sample), true} {
		if _, err := convert[sqltype.ID](t, msgpackFormat, bad); !errors.Is(err, sqltype.ErrInvalid) {
			t.Errorf("%v gives %v", bad, err)
		}
	}
}

// The manual tells applications to change their cache keys in these cases.
func TestACacheThatCannotConvertGivesAnError(t *testing.T) {
	_, msgpackToInteger := convert[recordOf[int64]](t, msgpackFormat, newRecord(42))
	_, gobToInteger := convert[recordOf[int64]](t, gobFormat, newRecord(42))
	_, gobToID := convert[record](t, gobFormat, filled(int64(42)))
	if msgpackToInteger == nil || gobToInteger == nil || gobToID == nil {
		t.Errorf("got %v, %v and %v", msgpackToInteger, gobToInteger, gobToID)
	}
}

func TestAGobSessionHoldsARegisteredID(t *testing.T) {
	gob.Register(sqltype.ID(0))
	session := map[any]any{"user": sqltype.ID(sample)}
	checkConverts(t, gobFormat, session, session)
}
