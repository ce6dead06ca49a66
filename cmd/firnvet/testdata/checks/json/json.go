package json // want package:"flows"

import (
	"encoding/json"

	"github.com/firnid/firn/sqltype"
	"github.com/gin-gonic/gin"
)

type User struct {
	ID  sqltype.ID `json:"id"`
	Age int        `json:"age"`
}

type Log struct {
	Who     int64   `json:"who"`  // want `Log.Who puts an ID in JSON as a number`
	Seen    []int64 `json:"seen"` // want `Log.Seen puts an ID`
	Quoted  int64   `json:"quoted,string"`
	Hidden  int64   `json:"-"`
	Shard   int64   `json:"shard"`
	Age     int     `json:"age"`
	ByUser  map[int64]string
	private int64
}

func log(u User) Log {
	n := int64(u.ID)
	return Log{
		Who: n, Seen: []int64{n}, Quoted: n, Hidden: n, private: n,
		Shard: n % 16, Age: u.Age, ByUser: map[int64]string{n: ""},
	}
}

type (
	untagged struct{ N int64 } // want `untagged.N puts an ID`
	envelope struct{ Data any }
	internal struct{ N int64 }
	custom   struct {
		N int64 `json:"n"`
	}
)

func (custom) MarshalJSON() ([]byte, error) { return nil, nil }

func ok(c *gin.Context, data any) { c.JSON(200, envelope{data}) }

func send[T any](c *gin.Context, v T) { c.JSON(200, v) }

func respond(c *gin.Context, u User) {
	n := int64(u.ID)
	ok(c, untagged{n})
	ok(c, custom{n})
	ok(c, u.ID)
	ok(c, u.Age)
	ok(c, n)                       // want `n puts an ID`
	c.JSON(200, gin.H{"id": n})    // want `n puts an ID`
	c.HTML(200, "", gin.H{"n": n}) // a template is no JSON
	send(c, []int64{n})            // want `send puts an ID`
	_ = internal{n}

	m := map[string]any{}
	m["id"] = n // want `n puts an ID`
	json.Marshal(m)
}

type (
	rename struct {
		Target int // want `rename.Target reads an ID from JSON as a number`
		Count  int
	}
	search struct {
		Target int `json:"target" form:"target"`
	}
	form struct {
		Target int `form:"target"`
	}
)

func find(target int) User { return User{ID: sqltype.ID(target)} }

func requests(c *gin.Context) {
	var (
		r    rename
		s    search
		f    form
		list []int
	)
	c.ShouldBindJSON(&r)
	c.ShouldBindQuery(&s)
	c.Bind(&f)
	c.ShouldBindJSON(&list) // want `&list reads an ID`
	find(r.Target)
	find(s.Target)
	find(f.Target)
	find(list[0])
}

type silenced struct {
	A int64 `json:"a"` //firnvet:ignore a reason
	B int64 `json:"b"` // want `silenced.B puts an ID`
	// firnvet:ignore
	C int64 `json:"c"`
	D int64 `json:"d"` // want `silenced.D puts an ID`
}

func silence(id sqltype.ID) silenced { return silenced{int64(id), int64(id), int64(id), int64(id)} }
