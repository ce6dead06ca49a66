package sqltype_test

import (
	"encoding/json"
	"fmt"

	"github.com/firnid/firn/sqltype"
)

func ExampleID() {
	var order struct {
		ID     sqltype.ID     `json:"id"`
		Coupon sqltype.NullID `json:"coupon"`
	}
	fmt.Println(json.Unmarshal([]byte(`{"id": 2.13926e18}`), &order))

	_ = json.Unmarshal([]byte(`{"id": 2139262887754630731}`), &order)
	text, _ := json.Marshal(order)
	fmt.Println(string(text))
	// Output:
	// invalid ID: "2.13926e18" has a fraction or an exponent: JavaScript or a spreadsheet may have rounded it, so pass IDs as strings
	// {"id":"2139262887754630731","coupon":null}
}

func ExampleBase58ID() {
	type Link struct {
		ID sqltype.Base58ID `json:"id"`
	}
	link := Link{ID: 2139262887754630731}
	text, _ := json.Marshal(link)
	fmt.Println(string(text), "/links/"+link.ID.Base58())
	// Output: {"id":"5y1m1WcGsCW"} /links/5y1m1WcGsCW
}
