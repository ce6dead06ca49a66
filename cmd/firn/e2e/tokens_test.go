package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	anySource  = "opal-for-any-source"
	onlyOrders = "ruby-for-orders-only"
)

func tokenFile(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "tokens")
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestServeNeedsATokenBeyondLoopback(t *testing.T) {
	t.Parallel()
	// With no store the command stops before it listens, whatever it makes of the address.
	sh := shell{T: t}
	for _, addr := range []string{":0", "0.0.0.0:0", "[::]:0", ""} {
		sh.fails("FIRN_TOKEN", "serve", "--listen", addr)
	}
	sh.with("FIRN_TOKEN= ").fails("FIRN_TOKEN", "serve", "--listen", ":0")
	sh.with("FIRN_TOKEN=short").fails("16 to 255", "serve", "--listen", ":0")
	sh.with("FIRN_TOKEN="+anySource).fails("no store", "serve", "--listen", ":0")
	sh.fails("no store", "serve", "--listen", ":0", "--open-leaf")
	sh.fails("no store", "serve", "--listen", "[::1]:0")
	sh.fails("HOST:PORT", "serve", "--listen", "8080")
}

func TestServeChecksTokens(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t).with("FIRN_TOKEN=" + anySource + "\n")
	sh.ok("segments", "create", "orders")
	sh.ok("segments", "create", "users")
	file := tokenFile(t, onlyOrders+" orders")
	s := sh.serve("--token-file", file)
	for path, ofOrders := range map[string]bool{
		"/v1/ids?": false, "/v1/ids?segment=users": false, "/v1/ids?segment=orders": true,
		"/api/snowflake/get/orders?": false, "/api/segment/get/users?": false, "/api/segment/get/orders?": true,
		"/tinyid/id/nextIdSimple?bizType=users": false, "/tinyid/id/nextIdSimple?bizType=orders": true,
		"/tinyid/id/nextSegmentIdSimple?bizType=users": false, "/tinyid/id/nextSegmentIdSimple?bizType=orders": true,
	} {
		for token, admitted := range map[string]bool{"": false, "wrong": false, anySource[1:]: false, anySource: true, onlyOrders: ofOrders} {
			want := map[bool]int{true: 200, false: 401}[admitted]
			if header, query := s.as(token).get(path), s.get(path+"&token="+token); header.status != want || query.status != want {
				t.Errorf("%s with token %q: %v and %v; want %d", path, token, header, query, want)
			}
		}
	}
	equal(t, s.get("/v1/ids?segment=missing").status, 401)
	equal(t, s.get("/readyz").status, 200)
	hidesPassword(t, s.log()+s.get("/metrics").body)

	s = sh.serve("--open-leaf", besideLeaf)
	equal(t, s.get("/api/segment/get/users").status, 200)
	equal(t, s.get("/v1/ids").status, 401)
}

func TestServeReadsTokenFilesAsUsersSaveThem(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	sh.ok("segments", "create", "new orders")
	text := "# who may draw\r\n\r\n  " + anySource + " \r\n" + onlyOrders + "\t new orders\u00a0"
	for _, text := range []string{"\ufeff" + text, inUTF16(text), strings.ReplaceAll(text, "\n", "")} {
		s := sh.serve("--token-file", tokenFile(t, text))
		equal(t, s.as(anySource).get("/v1/ids").status, 200)
		equal(t, s.as(onlyOrders).get("/v1/ids?segment=new+orders").status, 200)
		equal(t, s.as(onlyOrders).get("/v1/ids").status, 401)
	}

	for text, want := range map[string]string{
		"":                              "no token",
		"# none yet\n":                  "no token",
		"token counter\n" + anySource:   "line 1",
		"\n" + onlyOrders + ",orders":   "line 2",
		`"` + anySource + `"`:           "line 1",
		anySource + " # for everything": "a line of its own",
		strings.Repeat("\n", 2<<20):     "1 MiB",
	} {
		hidesPassword(t, shell{T: t}.fails(want, "serve", "--token-file", tokenFile(t, text)))
	}
}
