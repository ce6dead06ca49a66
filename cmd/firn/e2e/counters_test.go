package e2e

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/remote"
	"github.com/firnid/firn/sqltype"
)

func TestUnknownKeyInLeafsTableGetsAdviceThatWorks(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.SQLite)
	sh, db := on(t, storeURL(d)), d.Open(t)
	testdb.Exec(t, db, "CREATE TABLE leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT, step INT)",
		"INSERT INTO leaf_alloc VALUES ('other', 1, 10)")
	s := sh.serve("--segment-format", "leaf", besideLeaf)
	for _, message := range []string{
		sh.fails("biz_tag", "new", "--segment", "orders", "--segment-format", "leaf"),
		sh.fails("biz_tag", "segments", "create", "orders", "--segment-format", "leaf"),
		s.get("/api/segment/get/orders").body,
	} {
		contains(t, message, "insert a row")
		equal(t, strings.Contains(message, "segments create"), false)
	}
	testdb.Exec(t, db, "INSERT INTO leaf_alloc VALUES ('orders', 7, 10)")
	equal(t, sh.ok("new", "--segment", "orders", "--segment-format", "leaf"), "7\n")
	equal(t, s.get("/api/segment/get/orders"), response{200, "8"})
}

func TestDailySerialsAreCreatedAndServed(t *testing.T) {
	t.Parallel()
	zone := fmt.Sprintf("Etc/GMT%+d", time.Now().UTC().Hour()-12) // It is noon there.
	location, err := time.LoadLocation(zone)
	must(t, err)
	today := time.Now().In(location).Format("20060102")
	for _, sh := range []shell{onSQLite(t), on(t, "redis://"+testdb.StartRedis(t).Addr)} {
		sh.fails("zone", "segments", "create", "invoices", "--daily", "4")
		sh.fails("--zone", "segments", "create", "invoices", "--daily", "4", "--zone", "Shanghai")
		contains(t, sh.ok("segments", "create", "invoices", "--daily", "4", "--zone", " "+zone+"\r"), "9999", "today (4 digits")
		sh.fails("pinned", "segments", "create", "invoices", "--daily", "4", "--zone", "Europe/Paris")
		equal(t, sh.ok("new", "--segment", "invoices", "--prefix", "INV-", "--json"), `"INV-`+today+`0001"`+"\n")
		sh.fails("--prefix", "new", "--segment", "invoices", "--prefix", "a\"b")
		sh.fails("run out of its 4 digits", "new", "--segment", "invoices", "-n", "9999")

		s := sh.serve(twitter)
		equal(t, s.get("/api/segment/get/invoices"), response{200, today + "0002"})
		contains(t, s.get("/tinyid/id/nextSegmentId?bizType=invoices").body, "daily")
		equal(t, len(s.ids("/v1/ids?segment=invoices&count=9997")), 9997)
		r := s.get("/v1/ids?segment=invoices")
		equal(t, r.status, 500)
		contains(t, r.body, "midnight")
		eventually(t, "it is degraded", func() bool { return s.get("/readyz") == response{200, "degraded\n"} })
	}
}

func TestReadinessFollowsTheCounters(t *testing.T) {
	t.Parallel()
	d := testdb.New(t, testdb.SQLite)
	sh, db := onSQLite(t).with("FIRN_SEGMENT_STORE="+storeURL(d)), d.With("_busy_timeout", "60000").Open(t)
	testdb.Exec(t, db, "CREATE TABLE leaf_alloc (biz_tag VARCHAR(128) PRIMARY KEY, max_id BIGINT, step INT)",
		"INSERT INTO leaf_alloc VALUES ('orders', 1, 100)")
	s := sh.serve("--segment-format", "leaf", besideLeaf)
	equal(t, s.get("/api/segment/get/orders"), response{200, "1"})
	equal(t, s.get("/readyz"), response{200, "ok\n"})

	testdb.Exec(t, db, "DELETE FROM leaf_alloc")
	equal(t, s.get("/v1/ids?segment=orders&count=1000").status != 200, true)
	eventually(t, "it is not ready", func() bool { return s.get("/readyz") == response{503, "no counter has IDs\n"} })

	testdb.Exec(t, db, "INSERT INTO leaf_alloc VALUES ('orders', 1, 100)")
	eventually(t, "it is ready", func() bool { return s.get("/readyz") == response{200, "ok\n"} })
	equal(t, s.ids("/v1/ids?segment=orders")[0] > 1_000_000, true)
}

func TestRemoteClientFollowsDemandAndOutlivesAServer(t *testing.T) {
	t.Parallel()
	const token = "0123456789abcdef"
	sh := on(t, storeURL(testdb.New(t, testdb.Postgres))).with("FIRN_TOKEN=" + token)
	sh.ok("segments", "create", "orders", "--stride", "3", "--remainder", "2")
	first, second := sh.serve(), sh.serve()
	open := func(name, token string) (*segment.Generator, error) {
		return remote.Open(t.Context(), []string{"http://" + first.addr, "http://" + second.addr}, name,
			remote.WithToken(token), remote.WithLogger(slog.New(slog.DiscardHandler)))
	}
	if _, err := open("orders", "wrong"); !errors.Is(err, remote.ErrToken) {
		t.Errorf("a wrong token gave %v", err)
	}
	if _, err := open("absent", token); !errors.Is(err, segment.ErrNotFound) {
		t.Errorf("an unknown counter gave %v", err)
	}

	var ids []sqltype.ID
	take := func(g *segment.Generator, n int) {
		for range n {
			id, err := g.Next(t.Context())
			if err != nil || id%3 != 2 {
				t.Fatalf("got %d, %v", id, err)
			}
			ids = append(ids, id)
		}
	}
	g, err := open("orders", token)
	must(t, err)
	defer g.Close()
	for g.Status().Reserve < 10_000 {
		if take(g, 1000); len(ids) > 1_000_000 {
			t.Fatal("the ranges do not grow")
		}
	}
	ids = append(ids, first.as(token).ids("/v1/ids?segment=orders&count=1000")...)

	must(t, first.cmd.Process.Kill())
	late, err := open("orders", token)
	must(t, err)
	defer late.Close()
	take(late, 10_000)
	take(g, 200_000)
	distinct(t, ids, len(ids))

	for _, size := range []string{"0", "-1", "x", ""} {
		equal(t, second.as(token).get("/tinyid/id/nextSegmentIdSimple?bizType=orders&size="+size).status, 400)
	}
	r := parseIDs(t, second.as(token).get("/tinyid/id/nextSegmentIdSimple?bizType=orders&size=9223372036854775807").body)
	equal(t, (r[2]-r[0])/3, 1<<24)
}
