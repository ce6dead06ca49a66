package main

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/firntest"
	"github.com/firnid/firn/gormid"
)

func TestBadRequestsAreExplainedAndChangeNothing(t *testing.T) {
	db, err := gorm.Open(sqlite.Open(filepath.Join(t.TempDir(), "orders.db")), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(db.Use(gormid.New(firntest.NewCounter(2139262887754630731))), db.AutoMigrate(&order{})); err != nil {
		t.Fatal(err)
	}
	const orders = "http://localhost/api/orders"
	for _, c := range []struct {
		method, url, origin, body string
		status                    int
		want                      string
	}{
		{"GET", orders, "", "", 200, `{"orders":[],"total":0}`},
		{"POST", orders, "", `{"id": "1", "item": " rope\r\n"}`, 201, `{"id":"2139262887754630731","item":"rope",`},
		{"POST", orders, "", `{"item": " "}`, 400, "1 to 200 characters"},
		{"POST", orders, "", `{"item": "` + strings.Repeat("é", 201) + `"}`, 400, "has 201"},
		{"POST", orders, "", `{"item": "a"} {"item": "b"}`, 400, "after top-level value"},
		{"POST", orders, "", strings.Repeat(" ", 1<<20), 400, "too large"},
		{"POST", orders, "http://elsewhere.test", `{"item": "a"}`, 403, "cross-origin"},
		{"GET", "http://elsewhere.test/api/orders", "", "", 403, "localhost"},
		{"GET", orders + "/2.13926E+18", "", "", 400, "spreadsheet"},
		{"DELETE", orders + "/1%20OR%201=1", "", "", 400, "not a decimal"},
		{"DELETE", orders + "/0", "", "", 404, "no such order"},
		{"DELETE", orders + "/2139262887754630700", "", "", 404, "no such order"},
		{"DELETE", orders + "/2139262887754630731", "", "", 200, "rope"},
		{"GET", orders, "", "", 200, `{"orders":[],"total":0}`},
	} {
		r, reply := httptest.NewRequest(c.method, c.url, strings.NewReader(c.body)), httptest.NewRecorder()
		r.Header = http.Header{"Origin": {c.origin}}
		routes(db).ServeHTTP(reply, r)
		if reply.Code != c.status || !strings.Contains(reply.Body.String(), c.want) {
			t.Errorf("%s %s %.40s: got %d %s, want %d %s", c.method, c.url, c.body, reply.Code, reply.Body, c.status, c.want)
		}
	}
}
