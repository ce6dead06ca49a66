package sqltype

// fixstr marks a MessagePack string. Its low five bits are the length.
const fixstr = 0xa0

// MarshalMsgpack writes the ID as a MessagePack string, in decimal, which
// UnmarshalBinary reads. It never fails.
//
// entgql packs the value of an ordering field into its cursors, and passes what
// it unpacks straight to SQL. Bytes would be a blob to SQLite, above every number.
func (id ID) MarshalMsgpack() ([]byte, error) {
	b := appendDecimal(make([]byte, 1, 1+maxDecimal), id)
	b[0] = fixstr | byte(len(b)-1)
	return b, nil
}

// MarshalMsgpack is [ID.MarshalMsgpack]. It is decimal because SQL cannot read Base58.
func (id Base58ID) MarshalMsgpack() ([]byte, error) { return ID(id).MarshalMsgpack() }

// UnmarshalMsgpack reads what MarshalMsgpack writes.
func (id *Base58ID) UnmarshalMsgpack(data []byte) error {
	if len(data) == 0 || int(data[0]) != fixstr+len(data)-1 {
		return invalid(data, "is not a short MessagePack string")
	}
	return (*ID)(id).set(parseDecimal(data[1:]))
}
