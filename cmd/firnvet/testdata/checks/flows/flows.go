package flows // want package:"flows"

// This shows how far an ID is followed.

import (
	"slices"

	"github.com/firnid/firn/sqltype"
)

type Out struct {
	Returned  int64 `json:"a"` // want `Out.Returned`
	Passed    int64 `json:"b"` // want `Out.Passed`
	Count     int64 `json:"c"`
	Received  int64 `json:"d"` // want `Out.Received`
	Method    int64 `json:"e"` // want `Out.Method`
	Closure   int64 `json:"f"` // want `Out.Closure`
	Generic   int64 `json:"g"` // want `Out.Generic`
	OtherUse  int64 `json:"h"`
	Container int64 `json:"i"` // want `Out.Container`
	Library   int64 `json:"j"` // want `Out.Library`
	Next      int64 `json:"k"` // want `Out.Next`
	Index     int   `json:"l"`
	Page      int64 `json:"m"`
}

func two(id sqltype.ID) (int64, error) { return int64(id), nil }

// same is passed an ID by one caller, and a count by another.
func same(n int64) int64 { return n }

func parse(string) (int64, error) { return 0, nil }

func first[T any](list []T) T { return list[0] }

type box[T any] struct{ v T }

func (b box[T]) get() T { return b.v }

type getter interface{ get() int64 }

type row struct{ id sqltype.ID }

func (r row) get() int64 { return int64(r.id) }

func fill(id sqltype.ID, count int64, g getter) (out Out) {
	n := int64(id)
	out.Returned, _ = two(id)
	out.Passed = same(n)
	out.Count = same(count)

	ch := make(chan int64, 1)
	ch <- n
	out.Received = <-ch

	out.Method = g.get()
	out.Closure = func() int64 { return n }()
	out.Generic = first([]int64{n})
	out.OtherUse = first([]int64{count})
	out.Container = box[int64]{n}.get()
	out.Library = slices.Max([]int64{n})
	out.Next = n + 1

	for i := range make([]row, 3) {
		_ = row{sqltype.ID(i)}
		out.Index = i
	}

	parsed, _ := parse("id")
	_ = sqltype.ID(parsed)
	page := int64(1)
	page, _ = parse("page")
	out.Page = page
	return out
}
