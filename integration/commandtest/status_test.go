package commandtest_test

import (
	"strings"
	"testing"
)

func TestServeShowsCountersToWhoeverMayUseThem(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t).with("FIRN_TOKEN=" + anySource)
	sh.ok("segments", "create", "orders", "--start", "500")
	sh.ok("segments", "create", "<b>users")
	s := sh.serve("--token-file", tokenFile(t, onlyOrders+" orders"))
	contains(t, s.as(anySource).get("/cache").body, "There are none")
	contains(t, s.as(anySource).get("/db").body, "<td>orders<td>499<td>9223372036854775308")
	s.as(anySource).ids("/v1/ids?segment=orders")
	s.as(anySource).ids("/v1/ids?segment=%3Cb%3Eusers")

	for _, path := range []string{"/cache", "/db"} {
		equal(t, s.get(path).status, 401)
		equal(t, s.as("wrong").get(path).status, 401)
		equal(t, s.as(anySource).send("POST", path, "").status, 405)
		contains(t, s.as(anySource).get(path).body, "<td>orders<td>", "<td>&lt;b&gt;users<td>")
		limited := s.get(path + "?token=" + onlyOrders).body
		contains(t, limited, "<td>orders<td>")
		equal(t, strings.Contains(limited, "users"), false)
	}
	contains(t, sh.serve("--open-leaf", besideLeaf).get("/db").body, "orders", "users")
}
