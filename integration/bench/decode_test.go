package bench

import (
	"testing"

	bwmarrin "github.com/bwmarrin/snowflake"

	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

func TestDecodeAgreesWithBwmarrin(t *testing.T) {
	layout := snowflake.Twitter()
	node := peerNode(t, layout)
	for range 20_000 {
		id := node.Generate()
		if p := layout.Decode(sqltype.ID(id)); p.Time.UnixMilli() != id.Time() || int64(p.Worker) != id.Node() || int64(p.Sequence) != id.Step() {
			t.Fatalf("%d is %+v", id, p)
		}
	}
}

func BenchmarkDecode(b *testing.B) {
	layout := snowflake.Twitter()
	id := peerNode(b, layout).Generate()
	for b.Loop() {
		id += bwmarrin.ID(1) << 20
		layout.Decode(sqltype.ID(id))
	}
}
