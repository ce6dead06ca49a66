package e2e

import (
	"net/http"
	"regexp"
	"strings"
	"sync"
	"testing"
)

func TestServeShowsCountersToWhoeverMayUseThem(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t).with("FIRN_TOKEN=" + anySource)
	sh.ok("segments", "create", "orders", "--start", "500")
	sh.ok("segments", "create", "<b>users")
	s := sh.serve("--token-file", tokenFile(t, onlyOrders+" orders"))
	contains(t, s.as(anySource).get("/cache").body, "No counter has been used since this process started")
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

func TestServeShowsADailyCounterAsItsSerialsLook(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	sh.ok("segments", "create", "invoices", "--daily", "6", "--zone", "UTC")
	s := sh.serve()
	date := s.ids("/v1/ids?segment=invoices")[0].String()[:8]
	for text, want := range map[string]string{s.get("/db").body: `<td>` + date + `\d{6}<td>\d+ today`, sh.ok("segments"): ` ` + date + `\d{6} `} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no %s in %s", want, text)
		}
	}
}

func TestServeTakesALoginOnlyForItsPages(t *testing.T) {
	t.Parallel()
	s := onSQLite(t).with("FIRN_TOKEN=" + anySource).serve()
	for address, want := range map[string]int{
		"me:" + anySource + "@HOST/db": 200, anySource + "@HOST/cache": 200, "me:wrong@HOST/db": 401, "me:" + anySource + "@HOST/v1/ids": 401,
	} {
		reply, err := http.Get("http://" + strings.Replace(address, "HOST", s.addr, 1))
		must(t, err)
		must(t, reply.Body.Close())
		equal(t, reply.StatusCode, want)
	}
}

func TestServeReadsAPlusInAnAddressAsPartOfTheToken(t *testing.T) {
	t.Parallel()
	const token = "+0123456789+abcdef/+="
	s := onSQLite(t).with("FIRN_TOKEN=" + token).serve()
	for _, path := range []string{"/db", "/v1/ids"} {
		equal(t, s.get(path+"?token="+token).status, 200)
		equal(t, s.get(path+"?token="+strings.ReplaceAll(token, "+", "%2B")+"%20").status, 200)
		equal(t, s.get(path+"?token="+token[1:]).status, 401)
	}
}

func TestServeShowsTheStoreToManyAtOnce(t *testing.T) {
	t.Parallel()
	sh := onSQLite(t)
	sh.ok("segments", "create", "orders")
	s := sh.serve()
	var visitors sync.WaitGroup
	for range 8 {
		visitors.Go(func() {
			for range 20 {
				contains(t, s.get("/db").body, "<td>orders")
			}
		})
	}
	visitors.Wait()
}
