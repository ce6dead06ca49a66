package bench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	bwmarrin "github.com/bwmarrin/snowflake"

	"github.com/firnid/firn/opaque"
	"github.com/firnid/firn/sqltype"
)

// codecInputs is enough that the branch predictor cannot learn them by heart.
const codecInputs = 1 << 12

// codecSets are the IDs to convert: the default layout's, which have 19 digits,
// a counter's, and a mix of every length.
var codecSets = []struct {
	name string
	next func(*rand.Rand) int64
}{
	{"snowflake", func(r *rand.Rand) int64 { return 2e18 + r.Int64N(7e18) }},
	{"counter", func(r *rand.Rand) int64 { return 1 + r.Int64N(1e7) }},
	{"mixed", func(r *rand.Rand) int64 { return r.Int64() >> r.IntN(63) }},
}

// codecInput is one ID in each form that a benchmark starts from.
type codecInput struct {
	n                int64
	decimal, base58  string
	json, peerBase58 []byte
}

// eachCodecSet runs f on each set of inputs. In f, index them by i%codecInputs.
func eachCodecSet(b *testing.B, f func(*testing.B, *[codecInputs]codecInput)) {
	for _, set := range codecSets {
		r, in := rand.New(rand.NewPCG(1, 2)), new([codecInputs]codecInput)
		for i := range in {
			n := set.next(r)
			decimal := strconv.FormatInt(n, 10)
			in[i] = codecInput{n, decimal, sqltype.ID(n).Base58(), []byte(`"` + decimal + `"`), []byte(bwmarrin.ID(n).Base58())}
		}
		b.Run("ids="+set.name, func(b *testing.B) { f(b, in) })
	}
}

// Results go here, so that a returned string is really made.
var (
	codecString string
	codecBytes  []byte
	codecNumber int64
)

// checkDecoded fails a benchmark whose last result was wrong.
func checkDecoded(b *testing.B, in *[codecInputs]codecInput) {
	if want := in[(b.N-1)%codecInputs].n; codecNumber != want {
		b.Fatalf("got %d, want %d", codecNumber, want)
	}
}

// These loops use b.N, since b.Loop costs as much as some of what they time.

func BenchmarkParse(b *testing.B) {
	eachCodecSet(b, func(b *testing.B, in *[codecInputs]codecInput) {
		b.Run("impl=firn", func(b *testing.B) {
			for i := range b.N {
				id, _ := sqltype.Parse(in[i%codecInputs].decimal)
				codecNumber = int64(id)
			}
			checkDecoded(b, in)
		})
		b.Run("impl=bwmarrin", func(b *testing.B) {
			for i := range b.N {
				id, _ := bwmarrin.ParseString(in[i%codecInputs].decimal)
				codecNumber = int64(id)
			}
			checkDecoded(b, in)
		})
		b.Run("impl=strconv", func(b *testing.B) {
			for i := range b.N {
				codecNumber, _ = strconv.ParseInt(in[i%codecInputs].decimal, 10, 64)
			}
			checkDecoded(b, in)
		})
	})
}

func BenchmarkUnmarshalJSON(b *testing.B) {
	eachCodecSet(b, func(b *testing.B, in *[codecInputs]codecInput) {
		b.Run("impl=firn", func(b *testing.B) {
			for i := range b.N {
				_ = (*sqltype.ID)(&codecNumber).UnmarshalJSON(in[i%codecInputs].json)
			}
			checkDecoded(b, in)
		})
		b.Run("impl=bwmarrin", func(b *testing.B) {
			for i := range b.N {
				_ = (*bwmarrin.ID)(&codecNumber).UnmarshalJSON(in[i%codecInputs].json)
			}
			checkDecoded(b, in)
		})
	})
}

func BenchmarkAppendText(b *testing.B) {
	eachCodecSet(b, func(b *testing.B, in *[codecInputs]codecInput) {
		buffer := make([]byte, 0, 32)
		b.Run("impl=firn", func(b *testing.B) {
			for i := range b.N {
				codecBytes, _ = sqltype.ID(in[i%codecInputs].n).AppendText(buffer)
			}
		})
		b.Run("impl=bwmarrin", func(b *testing.B) { // it has no method that appends
			for i := range b.N {
				codecBytes = append(buffer, bwmarrin.ID(in[i%codecInputs].n).String()...) //nolint:gocritic // the buffer is reused
			}
		})
		b.Run("impl=strconv", func(b *testing.B) {
			for i := range b.N {
				codecBytes = strconv.AppendInt(buffer, in[i%codecInputs].n, 10)
			}
		})
	})
}

func BenchmarkString(b *testing.B) {
	eachCodecSet(b, func(b *testing.B, in *[codecInputs]codecInput) {
		b.Run("impl=firn", func(b *testing.B) {
			for i := range b.N {
				codecString = sqltype.ID(in[i%codecInputs].n).String()
			}
		})
		b.Run("impl=bwmarrin", func(b *testing.B) {
			for i := range b.N {
				codecString = bwmarrin.ID(in[i%codecInputs].n).String()
			}
		})
	})
}

func BenchmarkBase58(b *testing.B) {
	eachCodecSet(b, func(b *testing.B, in *[codecInputs]codecInput) {
		b.Run("impl=firn", func(b *testing.B) {
			for i := range b.N {
				codecString = sqltype.ID(in[i%codecInputs].n).Base58()
			}
		})
		b.Run("impl=bwmarrin", func(b *testing.B) {
			for i := range b.N {
				codecString = bwmarrin.ID(in[i%codecInputs].n).Base58()
			}
		})
	})
}

func BenchmarkAppendBase58(b *testing.B) {
	eachCodecSet(b, func(b *testing.B, in *[codecInputs]codecInput) {
		buffer := make([]byte, 0, 32)
		b.Run("impl=firn", func(b *testing.B) {
			for i := range b.N {
				codecBytes, _ = sqltype.Base58ID(in[i%codecInputs].n).AppendText(buffer)
			}
		})
		b.Run("impl=bwmarrin", func(b *testing.B) {
			for i := range b.N {
				codecBytes = append(buffer, bwmarrin.ID(in[i%codecInputs].n).Base58()...) //nolint:gocritic // the buffer is reused
			}
		})
	})
}

// Each library reads its own text: Firn's has 11 characters even for a small ID.
func BenchmarkParseBase58(b *testing.B) {
	eachCodecSet(b, func(b *testing.B, in *[codecInputs]codecInput) {
		b.Run("impl=firn", func(b *testing.B) {
			for i := range b.N {
				id, _ := sqltype.ParseBase58(in[i%codecInputs].base58)
				codecNumber = int64(id)
			}
			checkDecoded(b, in)
		})
		b.Run("impl=bwmarrin", func(b *testing.B) {
			for i := range b.N {
				id, _ := bwmarrin.ParseBase58(in[i%codecInputs].peerBase58)
				codecNumber = int64(id)
			}
			checkDecoded(b, in)
		})
	})
}

type (
	plainModel    struct{}
	prefixedModel struct{}
)

func (prefixedModel) IDPrefix() string { return "ord" }

func BenchmarkOf(b *testing.B) {
	b.Run("impl=plain", benchmarkOf[plainModel])
	b.Run("impl=prefixed", benchmarkOf[prefixedModel])
}

func benchmarkOf[T any](b *testing.B) {
	rows, texts, buffer := jsonRows[sqltype.Of[T]](codecInputs), new([codecInputs]string), make([]byte, 0, 32)
	for i, row := range rows {
		texts[i] = row.ID.Text()
	}
	b.Run("op=append", func(b *testing.B) {
		for i := range b.N {
			codecBytes, _ = rows[i%codecInputs].ID.AppendText(buffer)
		}
	})
	b.Run("op=parse", func(b *testing.B) {
		for i := range b.N {
			if id, err := sqltype.ParseOf[T](texts[i%codecInputs]); id != rows[i%codecInputs].ID {
				b.Fatal(id, err)
			}
		}
	})
}

type jsonRow[ID ~int64] struct {
	ID     ID     `json:"id"`
	UserID ID     `json:"user_id"`
	Item   string `json:"item"`
}

type opaqueRow struct {
	ID     sqltype.ID `json:"-" opaque:"id,kind=order"`
	UserID sqltype.ID `json:"-" opaque:"user_id,kind=user"`
	Item   string     `json:"item"`
}

func jsonRows[ID ~int64](n int) []jsonRow[ID] {
	r, rows := rand.New(rand.NewPCG(1, 2)), make([]jsonRow[ID], n)
	for i := range rows {
		rows[i] = jsonRow[ID]{ID(codecSets[0].next(r)), ID(codecSets[0].next(r)), "Crampons"}
	}
	return rows
}

func benchCodec(b *testing.B) *opaque.Codec {
	codec, err := opaque.New(strings.Repeat("5a", 32))
	if err != nil {
		b.Fatal(err)
	}
	return codec
}

// A jsonCase is a whole document and the calls that write and read it.
type jsonCase struct {
	impl   string
	encode func() ([]byte, error)
	decode func([]byte) error
}

func newJSONCase[T any](impl string, value T, marshal func(any) ([]byte, error), unmarshal func([]byte, any) error) jsonCase {
	return jsonCase{
		impl,
		func() ([]byte, error) { return marshal(value) },
		func(data []byte) error { return unmarshal(data, new(T)) },
	}
}

func eachJSONCase(b *testing.B, op func(c jsonCase, document []byte) error) {
	codec := benchCodec(b)
	for _, n := range []int{1, 1000, 100_000} {
		rows, hidden := jsonRows[sqltype.ID](n), make([]opaqueRow, n)
		for i, row := range rows {
			hidden[i] = opaqueRow(row)
		}
		runJSONCases(b, fmt.Sprint("rows=", n), op,
			newJSONCase("firn", rows, json.Marshal, json.Unmarshal),
			newJSONCase("bwmarrin", jsonRows[bwmarrin.ID](n), json.Marshal, json.Unmarshal),
			newJSONCase("firn-of", jsonRows[sqltype.Of[plainModel]](n), json.Marshal, json.Unmarshal),
			newJSONCase("firn-prefixed", jsonRows[sqltype.Of[prefixedModel]](n), json.Marshal, json.Unmarshal),
			newJSONCase("firn-base58", jsonRows[sqltype.Base58ID](n), json.Marshal, json.Unmarshal),
			newJSONCase("firn-opaque", hidden, codec.Marshal, codec.Unmarshal))
	}
}

func runJSONCases(b *testing.B, name string, op func(jsonCase, []byte) error, cases ...jsonCase) {
	for _, c := range cases {
		b.Run(name+"/impl="+c.impl, func(b *testing.B) {
			document, err := c.encode()
			for err == nil && b.Loop() {
				err = op(c, document)
			}
			if err != nil {
				b.Fatal(err)
			}
		})
	}
}

func encodeCase(c jsonCase, _ []byte) error {
	_, err := c.encode()
	return err
}

func decodeCase(c jsonCase, document []byte) error { return c.decode(document) }

func BenchmarkWholeJSONMarshal(b *testing.B)   { eachJSONCase(b, encodeCase) }
func BenchmarkWholeJSONUnmarshal(b *testing.B) { eachJSONCase(b, decodeCase) }

func BenchmarkOpaque(b *testing.B) {
	codec, tokens := benchCodec(b), new([codecInputs]string)
	for i, row := range jsonRows[sqltype.ID](codecInputs) {
		tokens[i] = codec.Encode("order", row.ID)
	}
	b.Run("op=encode/impl=firn", func(b *testing.B) {
		for i := range b.N {
			codecString = codec.Encode("order", 2e18+sqltype.ID(i))
		}
	})
	b.Run("op=decode/impl=firn", func(b *testing.B) {
		for i := range b.N {
			if _, err := codec.Decode("order", tokens[i%codecInputs]); err != nil {
				b.Fatal(err)
			}
		}
	})
}
