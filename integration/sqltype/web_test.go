package sqltype

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/gin-gonic/gin"
	"github.com/labstack/echo/v4"

	"github.com/firnid/firn/integration/sqltype/keys"
	"github.com/firnid/firn/sqltype"
)

type params struct {
	Path   sqltype.ID          `json:"path,omitzero" uri:"path" param:"path" form:"-"`
	ID     sqltype.ID          `json:"id,omitzero" query:"id" form:"id"`
	IDs    []sqltype.ID        `json:"ids,omitzero" query:"ids" form:"ids"`
	Parent *sqltype.ID         `json:"parent,omitzero" query:"parent" form:"parent"`
	Coupon sqltype.NullID      `json:"coupon,omitzero" query:"coupon" form:"coupon"`
	Short  sqltype.Base58ID    `json:"short,omitzero" query:"short" form:"short"`
	Shorts []sqltype.Base58ID  `json:"shorts,omitzero" query:"shorts" form:"shorts"`
	Typed  keys.ShopID         `json:"typed,omitzero" query:"typed" form:"typed"`
	Owner  keys.UserID         `json:"owner,omitzero" query:"owner" form:"owner"`
	Labels []sqltype.Of[Label] `json:"labels,omitzero" query:"labels" form:"labels"`
}

// Each handler answers with what it bound, or with 400 and the error.

func ginHandler() http.Handler {
	gin.SetMode(gin.TestMode)
	router := gin.New()
	router.Any("/:path", func(c *gin.Context) {
		var p params
		if err := cmp.Or(c.ShouldBindUri(&p), c.ShouldBind(&p)); err != nil {
			c.String(http.StatusBadRequest, "%s", err)
			return
		}
		c.JSON(http.StatusOK, p)
	})
	return router
}

func echoHandler() http.Handler {
	router := echo.New()
	router.Any("/:path", func(c echo.Context) error {
		var p params
		if err := c.Bind(&p); err != nil {
			return err
		}
		return c.JSON(http.StatusOK, p)
	})
	return router
}

func plainHandler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{path}", func(w http.ResponseWriter, r *http.Request) {
		path, err := sqltype.Parse(r.PathValue("path"))
		p := params{Path: path}
		if err := cmp.Or(err, json.NewDecoder(r.Body).Decode(&p)); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		_ = json.NewEncoder(w).Encode(p)
	})
	return mux
}

// expect wants a 200 with exactly the JSON in want, or else a 400 that mentions want.
func expect(t *testing.T, h http.Handler, method, target, contentType, body, want string) {
	t.Helper()
	r := httptest.NewRequest(method, target, strings.NewReader(body))
	r.Header.Set("Content-Type", contentType)
	reply := serve(h, r)
	got := strings.TrimSpace(reply.Body.String())
	ok := reply.Code == http.StatusBadRequest && strings.Contains(got, want)
	if json.Valid([]byte(want)) {
		ok = reply.Code == http.StatusOK && got == want
	}
	if !ok {
		t.Errorf("%s %s %s: got %d %s, want %s", method, target, body, reply.Code, got, want)
	}
}

func TestParametersAndSlicesAreCheckedAlike(t *testing.T) {
	cases := map[string]string{
		"id=&coupon=&short=":                      `{}`,
		"parent=0&coupon=0":                       `{"parent":"0","coupon":"0"}`,
		"ids=-1&ids=+" + sampleText + "%0D%0A":    `{"ids":["-1","` + sampleText + `"]}`,
		"id=" + sampleText:                        `{"id":"` + sampleText + `"}`,
		"short=z&shorts=11111111121&shorts=z":     `{"short":"1111111111z","shorts":["11111111121","1111111111z"]}`,
		"short=" + sampleBase58 + "&coupon=1&a=b": `{"coupon":"1","short":"` + sampleBase58 + `"}`,
		"typed=1&owner=2&coupon=null":             `{"typed":"1","owner":"2"}`,
		"labels=lab_" + sampleBase58:              `{"labels":["lab_` + sampleBase58 + `"]}`,
		"labels=" + sampleText:                    "lab_",
		"short=42":                                "looks decimal",
		"shorts=z&shorts=42":                      "looks decimal",
	}
	for bad, cause := range map[string]string{
		"2.13926E+18":          "spreadsheet",
		"9223372036854775808":  "does not fit",
		"-9223372036854775808": "reserved",
		sampleBase58:           "not a decimal",
	} {
		for _, name := range []string{"id", "ids=1&ids", "parent", "coupon", "typed", "owner"} {
			cases[name+"="+url.QueryEscape(bad)] = cause
		}
	}
	for name, h := range map[string]http.Handler{"gin": ginHandler(), "echo": echoHandler()} {
		t.Run(name, func(t *testing.T) {
			for values, want := range cases {
				expect(t, h, http.MethodGet, "/0?"+values, "", "", want)
				expect(t, h, http.MethodPost, "/0", "application/x-www-form-urlencoded", values, want)
			}
		})
	}
}

func TestPathsAndJSONBodiesAreExact(t *testing.T) {
	for name, h := range map[string]http.Handler{"gin": ginHandler(), "echo": echoHandler(), "http": plainHandler()} {
		t.Run(name, func(t *testing.T) {
			for _, c := range []struct{ path, body, want string }{
				{sampleText, `{"ids":[9007199254740993,"-1"],"coupon":null}`, `{"path":"` + sampleText + `","ids":["9007199254740993","-1"]}`},
				{"0", `{"id":1e18}`, "JavaScript"},
				{"1%20OR%201=1", `{}`, "not a decimal"},
			} {
				expect(t, h, http.MethodPost, "/"+c.path, "application/json", c.body, c.want)
			}
		})
	}
}
