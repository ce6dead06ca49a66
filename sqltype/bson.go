package sqltype

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
)

// The BSON types that can hold an ID.
const (
	bsonDouble   = 0x01
	bsonString   = 0x02
	bsonDocument = 0x03
	bsonNull     = 0x0a
	bsonInt32    = 0x10
	bsonInt64    = 0x12
)

// MarshalBSONValue writes the ID as a 64-bit integer, for version 2 of MongoDB's
// driver. It fails only for [Unset].
func (id ID) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	if id == Unset {
		return 0, nil, errNeverFilled
	}
	return bsonInt64, binary.LittleEndian.AppendUint64(nil, uint64(id)), nil
}

// UnmarshalBSONValue reads an integer, an exact double or a decimal string. A
// null is the zero ID.
func (id *ID) UnmarshalBSONValue(bsonType byte, data []byte) error {
	return id.setDecoded(decodeBSON(bsonType, data))
}

// MarshalBSONValue is [ID.MarshalBSONValue].
func (id Base58ID) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	return ID(id).MarshalBSONValue()
}

// UnmarshalBSONValue is [ID.UnmarshalBSONValue].
func (id *Base58ID) UnmarshalBSONValue(bsonType byte, data []byte) error {
	return (*ID)(id).UnmarshalBSONValue(bsonType, data)
}

// MarshalBSONValue writes a 64-bit integer or null.
func (n NullID) MarshalBSONValue() (bsonType byte, data []byte, err error) {
	if !n.Valid {
		return bsonNull, nil, nil
	}
	return n.ID.MarshalBSONValue()
}

// UnmarshalBSONValue reads what [ID.UnmarshalBSONValue] does.
func (n *NullID) UnmarshalBSONValue(bsonType byte, data []byte) error {
	return n.setDecoded(decodeBSON(bsonType, data))
}

// decodeBSON returns nil, a string or a number.
func decodeBSON(bsonType byte, data []byte) (any, error) {
	switch {
	case bsonType == bsonNull:
		return nil, nil
	case bsonType == bsonInt64 && len(data) == 8:
		return int64(binary.LittleEndian.Uint64(data)), nil
	case bsonType == bsonInt32 && len(data) == 4:
		return int32(binary.LittleEndian.Uint32(data)), nil
	case bsonType == bsonDouble && len(data) == 8:
		return math.Float64frombits(binary.LittleEndian.Uint64(data)), nil
	case bsonType == bsonString && len(data) > 4: // a length, the text and a zero
		return string(data[4 : len(data)-1]), nil
	case bsonType == bsonDocument && len(data) > 4:
		return decodeBSONStruct(data[4 : len(data)-1])
	}
	return nil, fmt.Errorf("%w: got BSON type %#02x, want an integer", ErrInvalid, bsonType)
}

// decodeBSONStruct reads the fields of a NullID or of a struct that embeds an ID.
// They are stored as a document by a driver that does not call MarshalBSONValue.
func decodeBSONStruct(fields []byte) (any, error) {
	for _, name := range []string{"id", "base58id"} {
		value, ok := bytes.CutPrefix(fields, []byte("\x12"+name+"\x00"))
		if !ok || len(value) < 8 {
			continue
		}
		switch string(value[8:]) {
		case "", "\x08valid\x00\x01":
			return decodeBSON(bsonInt64, value[:8])
		case "\x08valid\x00\x00":
			return nil, nil
		}
	}
	return nil, fmt.Errorf("%w: got a BSON document, want an integer", ErrInvalid)
}
