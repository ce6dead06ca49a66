package sqltype

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"github.com/firnid/firn/integration/generated/oapi"
	"github.com/firnid/firn/integration/sqltype/keys"
	"github.com/firnid/firn/sqltype"
)

type humaBody struct {
	ID     sqltype.ID
	Short  sqltype.Base58ID
	Parent *sqltype.ID
	Coupon sqltype.NullID `nullable:"true"`
	Typed  keys.ShopID
	Owner  keys.UserID
}

type humaInput struct {
	ID     sqltype.ID                   `path:"id"`
	Short  sqltype.Base58ID             `path:"short"`
	Typed  keys.ShopID                  `query:"typed"`
	Owner  keys.UserID                  `header:"Owner"`
	Coupon sqltype.NullID               `query:"coupon"`
	IDs    []struct{ sqltype.ID }       `query:"ids"`
	Shorts []struct{ sqltype.Base58ID } `query:"shorts,explode"`
	Body   humaBody
}

func serve(h http.Handler, r *http.Request) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	h.ServeHTTP(reply, r)
	return reply
}

func TestHumaBindsAndDocumentsIDs(t *testing.T) {
	type output struct{ Body humaBody }
	var got humaInput
	mux := http.NewServeMux()
	api := humago.New(mux, huma.DefaultConfig("Records", "1"))
	huma.Post(api, "/{id}/{short}", func(_ context.Context, in *humaInput) (*output, error) {
		got = *in
		return &output{in.Body}, nil
	})
	post := func(target string, r record) *httptest.ResponseRecorder {
		body, err := json.Marshal(r)
		check(t, err)
		request := httptest.NewRequest(http.MethodPost, target, strings.NewReader(string(body)))
		request.Header = http.Header{"Owner": {r.Owner.String()}, "Content-Type": {"application/json"}}
		return serve(mux, request)
	}

	for _, want := range records() {
		id, short := want.ID.String(), want.Short.Base58()
		reply := post("/"+id+"/"+short+"?typed="+id+"&coupon="+want.Coupon.String()+"&ids=1,"+id+"&shorts="+short, want)
		if reply.Code != http.StatusOK {
			t.Fatalf("got %d %s", reply.Code, reply.Body)
		}
		equal(t, got, humaInput{
			want.ID, want.Short, want.Typed, want.Owner, want.Coupon,
			[]struct{ sqltype.ID }{{1}, {want.ID}}, []struct{ sqltype.Base58ID }{{want.Short}}, humaBody(want),
		})
		var back record
		check(t, json.Unmarshal(reply.Body.Bytes(), &back))
		equal(t, back, want)
	}
	for target, cause := range map[string]string{
		"/2.13926E+18/z":                  "spreadsheet",
		"/1/42":                           "looks decimal",
		"/1/z?typed=-9223372036854775808": "reserved",
		"/1/z?ids=1,x":                    "not a decimal",
	} {
		if reply := post(target, record{}); reply.Code != http.StatusUnprocessableEntity || !strings.Contains(reply.Body.String(), cause) {
			t.Errorf("%s gives %d %s", target, reply.Code, reply.Body)
		}
	}

	var types []string
	for _, p := range api.OpenAPI().Paths["/{id}/{short}"].Post.Parameters {
		if types = append(types, p.Schema.Type); p.Schema.Items != nil {
			types[len(types)-1] = p.Schema.Items.Type
		}
	}
	for name, property := range api.OpenAPI().Components.Schemas.Map()["HumaBody"].Properties {
		if name != "$schema" {
			types = append(types, property.Type)
		}
	}
	equal(t, types, strings.Fields(strings.Repeat("string ", 7+6)))
}

// An oapiCall is what the generated server passes to its handler.
type oapiCall struct {
	path   record
	params oapi.EchoParams
	body   oapi.Record
}

func (c *oapiCall) Echo(w http.ResponseWriter, r *http.Request, id sqltype.ID, short sqltype.Base58ID, typed keys.ShopID, owner keys.UserID, params oapi.EchoParams) {
	*c = oapiCall{path: record{ID: id, Short: short, Typed: typed, Owner: owner}, params: params}
	if err := json.NewDecoder(r.Body).Decode(&c.body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func TestOapiCodegenClientAndServerAgree(t *testing.T) {
	var got oapiCall
	handler := oapi.Handler(&got)
	for _, r := range records() {
		want := oapiCall{
			record{ID: r.ID, Short: r.Short, Typed: r.Typed, Owner: r.Owner},
			oapi.EchoParams{Parent: r.Parent, Link: &r.Short, Shop: &r.Typed, User: &r.Owner, Coupon: &r.Coupon, Ids: &extremes},
			oapi.Record{Id: r.ID, Short: r.Short, Parent: r.Parent, Coupon: r.Coupon, Typed: r.Typed, Owner: r.Owner},
		}
		request, err := oapi.NewEchoRequest("http://localhost", r.ID, r.Short, r.Typed, r.Owner, &want.params, want.body)
		check(t, err)
		equal(t, serve(handler, request).Body.String(), "")
		equal(t, got, want)
	}

	post := func(query string) string {
		return serve(handler, httptest.NewRequest(http.MethodPost, "/records/1/z/1/1?"+query, strings.NewReader("{}"))).Body.String()
	}
	equal(t, post("links=z&links="+sampleBase58), "")
	equal(t, got.params.Links, &[]sqltype.Base58ID{57, sample})
	for query, cause := range map[string]string{"link=42": "looks decimal", "links=42": "looks decimal", "user=2e18": "spreadsheet", "shop=1.5": "fraction"} {
		if reply := post(query); !strings.Contains(reply, cause) {
			t.Errorf("%s gives %q, want %q", query, reply, cause)
		}
	}
}
