package opaque_test

import (
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/firnid/firn/opaque"
	"github.com/firnid/firn/sqltype"
)

type Order struct {
	ID     sqltype.ID `json:"-" opaque:"id,kind=order"`
	UserID sqltype.ID `json:"-" opaque:"user_id,kind=user"`
	Item   string     `json:"item"`
}

// API converts in two helpers, so that its handlers see only IDs.
type API struct{ tokens *opaque.Codec }

func (a API) read(w http.ResponseWriter, r *http.Request, v any) error {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, 1<<20))
	if err != nil {
		return err
	}
	return a.tokens.Unmarshal(body, v)
}

func (a API) write(w http.ResponseWriter, v any) {
	body, err := a.tokens.Marshal(v)
	if err != nil {
		log.Print(err)
		http.Error(w, "internal error", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(body)
}

func (a API) createOrder(w http.ResponseWriter, r *http.Request) {
	var order Order
	if err := a.read(w, r, &order); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	order.ID = 2139262887754630731 // as an insert would
	a.write(w, order)
}

func Example() {
	tokens, err := opaque.New(key) // from a secret store
	if err != nil {
		log.Fatal(err)
	}
	for _, user := range []string{tokens.Encode("user", 42), "42"} {
		reply := httptest.NewRecorder()
		body := strings.NewReader(`{"user_id": "` + user + `", "item": "Crampons"}`)
		API{tokens}.createOrder(reply, httptest.NewRequest(http.MethodPost, "/orders", body))
		fmt.Println(reply.Code, strings.TrimSpace(reply.Body.String()))
	}

	// Code that forgets the codec leaves the IDs out.
	body, _ := json.Marshal(Order{ID: 2139262887754630731, UserID: 42, Item: "Crampons"})
	fmt.Println(string(body))
	// Output:
	// 200 {"id":"gTTCpkmQUDk4qVH95UjRD3","user_id":"Jy1GvxRW4Sud47DmBhReVo","item":"Crampons"}
	// 400 opaque: unmarshal: field "user_id": invalid ID: "42" is not a token of kind "user"
	// {"item":"Crampons"}
}

func ExampleCodec_Decode() {
	newKey, oldKey := otherKey, key
	tokens, err := opaque.New(newKey, oldKey)
	if err != nil {
		log.Fatal(err)
	}
	r := httptest.NewRequest(http.MethodGet, "/", nil)
	r.SetPathValue("id", orderToken) // made with the old key

	id, err := tokens.Decode("order", r.PathValue("id"))
	fmt.Println(id, err)
	// Output: 2139262887754630731 <nil>
}
