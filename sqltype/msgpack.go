package sqltype

// The first bytes of the MessagePack values that can hold an ID.
const (
	msgpackFixstr = 0xa0 // the low five bits are the length
	msgpackNil    = 0xc0
	msgpackBin8   = 0xc4 // the next byte is the length
	msgpackUint   = 0xcc // the low two bits choose 1, 2, 4 or 8 bytes
	msgpackInt    = 0xd0 // likewise
	msgpackStr8   = 0xd9 // the next byte is the length
)

// MarshalMsgpack writes the ID as a MessagePack string, in decimal. It never fails.
//
// entgql packs the value of an ordering field into its cursors, and passes what
// it unpacks straight to SQL. Bytes would be a blob to SQLite, above every number.
func (id ID) MarshalMsgpack() ([]byte, error) {
	b := appendDecimal(make([]byte, 1, 1+maxDecimal), id)
	b[0] = msgpackFixstr | byte(len(b)-1)
	return b, nil
}

// UnmarshalMsgpack reads a decimal string, or an integer such as one that was
// cached before the field became an ID. A nil is the zero ID.
func (id *ID) UnmarshalMsgpack(data []byte) error { return id.setDecoded(decodeMsgpack(data)) }

// MarshalMsgpack is [ID.MarshalMsgpack]. It is decimal because SQL cannot read Base58.
func (id Base58ID) MarshalMsgpack() ([]byte, error) { return ID(id).MarshalMsgpack() }

// UnmarshalMsgpack is [ID.UnmarshalMsgpack].
func (id *Base58ID) UnmarshalMsgpack(data []byte) error { return (*ID)(id).UnmarshalMsgpack(data) }

// MarshalMsgpack writes a MessagePack string or nil. It never fails.
func (n NullID) MarshalMsgpack() ([]byte, error) {
	if !n.Valid {
		return []byte{msgpackNil}, nil
	}
	return n.ID.MarshalMsgpack()
}

// UnmarshalMsgpack reads a decimal string, an integer or nil.
func (n *NullID) UnmarshalMsgpack(data []byte) error { return n.setDecoded(decodeMsgpack(data)) }

// decodeMsgpack returns nil, a string or an integer.
func decodeMsgpack(data []byte) (any, error) {
	if len(data) == 0 {
		return nil, invalid(data, isEmpty)
	}
	switch code, body := data[0], data[1:]; {
	case code == msgpackNil && len(body) == 0:
		return nil, nil
	case int8(code) >= -32 && len(body) == 0:
		return int8(code), nil
	case code&^31 == msgpackFixstr && len(body) == int(code&31):
		return string(body), nil
	case (code == msgpackStr8 || code == msgpackBin8) && len(body) > 0 && len(body)-1 == int(body[0]):
		return string(body[1:]), nil
	case code&^3 == msgpackUint && len(body) == 1<<(code&3):
		return bigEndian(uint64(0), body), nil
	case code&^3 == msgpackInt && len(body) == 1<<(code&3):
		return bigEndian(int64(int8(body[0])), body[1:]), nil
	}
	return nil, invalid(data, "is not a MessagePack integer or short string")
}

// bigEndian shifts each byte of rest into n.
func bigEndian[N int64 | uint64](n N, rest []byte) N {
	for _, b := range rest {
		n = n<<8 | N(b)
	}
	return n
}
