package local // want package:"flows"

// These are the fixes that an analyzer can make within one package.

import (
	"github.com/firnid/firn/sqltype"
	"github.com/gin-gonic/gin"
)

type (
	UserID sqltype.ID     // want `UserID has none of the methods of sqltype.ID.*: write type UserID = sqltype.Of\[User\]`
	Parent sqltype.NullID // want `Parent has none of the methods of sqltype.NullID`
	Ticket sqltype.ID     // want `Ticket has none of the methods`
	Own    sqltype.ID
	Alias  = sqltype.ID
)

func (Ticket) Valid() bool               { return true }
func (Own) MarshalText() ([]byte, error) { return nil, nil }

type User struct {
	ID   sqltype.ID  `json:"id,string"`             // want `User.ID is a string in JSON already`
	Boss *sqltype.ID `json:"boss,string,omitempty"` // want `remove ",string"`
	Age  int         `json:"age,string"`
}

// Another package may use Exported.Target, so only the command can fix it.
type Exported struct {
	Target int `json:"target"` // want `Exported.Target puts an ID`
}

func load(key int) User { return User{ID: sqltype.ID(key)} }

func handle(c *gin.Context, e Exported) {
	var body struct {
		Target int // want `Target reads an ID`
	}
	c.ShouldBindJSON(&body)
	load(body.Target)
	_ = sqltype.ID(e.Target)
}
