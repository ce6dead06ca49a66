package migrations

import (
	"bytes"
	"encoding/gob"
	"encoding/json"
	"testing"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/firnid/firn/sqltype"
)

type session = map[string]any

// signedIn is how the manual reads a session.
func signedIn(session session) (sqltype.ID, error) {
	var id sqltype.ID
	err := id.Scan(session["user_id"])
	return id, err
}

func TestASessionFromAnyReleaseGivesItsUser(t *testing.T) {
	const key = 206_912_345_678_901 // of the JavaScriptSafe layout
	gob.Register(sqltype.ID(0))
	for name, codec := range map[string]struct {
		marshal   func(any) ([]byte, error)
		unmarshal func([]byte, any) error
	}{
		"json":    {json.Marshal, json.Unmarshal},
		"msgpack": {msgpack.Marshal, msgpack.Unmarshal},
		"gob": {
			func(v any) ([]byte, error) {
				var b bytes.Buffer
				err := gob.NewEncoder(&b).Encode(v)
				return b.Bytes(), err
			},
			func(data []byte, v any) error { return gob.NewDecoder(bytes.NewReader(data)).Decode(v) },
		},
	} {
		for _, written := range []any{key, uint(key), int64(key), sqltype.ID(key)} {
			data, err := codec.marshal(session{"user_id": written})
			must(t, err)
			var read session
			must(t, codec.unmarshal(data, &read))
			if id, err := signedIn(read); id != key || err != nil {
				t.Errorf("%s: a %T is read as %d, %v", name, written, id, err)
			}
		}
	}
}
