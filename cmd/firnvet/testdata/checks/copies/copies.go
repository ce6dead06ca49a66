package copies // want package:"flows"

import (
	"github.com/firnid/firn/sqltype"
	"github.com/jinzhu/copier"
)

type order struct {
	ID     sqltype.ID
	Coupon sqltype.NullID
	Tags   []sqltype.ID
	Parts  []*order
	Count  int
}

type same struct {
	ID    sqltype.ID
	Parts []same
	Count string
}

type ignored struct {
	ID string `copier:"-"`
}

type number struct {
	ID int64 `json:"id"` // want `number.ID puts an ID in JSON as a number`
}

func toReplies(o order, options copier.Option) {
	var text struct{ ID string }
	copier.Copy(&text, o)                                          // want `copier turns the ID in ID into a single character`
	copier.CopyWithOption(&text, o, copier.Option{DeepCopy: true}) // want `the ID in ID`
	copier.Copy(&[]struct{ Coupon *string }{}, []order{o})         // want `the ID in Coupon`
	copier.Copy(&struct{ Tags []string }{}, &o)                    // want `the ID in Tags`
	copier.Copy(&struct{ Parts []struct{ Id string } }{}, o)       // want `the ID in Id`

	copier.CopyWithOption(&text, o, copier.Option{Converters: options.Converters})
	copier.CopyWithOption(&text, o, options)
	copier.Copy(&o, text)
	copier.Copy(&same{}, o)
	copier.Copy(&ignored{}, o)
	copier.Copy(&number{}, o)
}
