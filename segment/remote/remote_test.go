package remote_test

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/segment/remote"
	"github.com/firnid/firn/sqltype"
)

var quiet = remote.WithLogger(slog.New(slog.DiscardHandler))

func serve(t *testing.T, handler http.HandlerFunc) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func always(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
}

func rangeReply(current, last, delta, remainder int64) string {
	return fmt.Sprintf(`{"data":{"maxId":%d,"loadingId":0,"currentId":%d,"delta":%d,"remainder":%d},"code":200,"message":""}`,
		last, current, delta, remainder)
}

// tinyID grants ranges of a fixed step, as TinyID does.
func tinyID(step, delta, remainder int64) http.HandlerFunc {
	var maxID atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		body := `{"data":null,"code":5,"message":"token is error"}`
		if r.URL.Path == "/tinyid/id/nextSegmentId" && r.PostFormValue("token") == "s&cret" && r.PostFormValue("bizType") == "a b&c" {
			last := maxID.Add(step)
			body = rangeReply(last-step, last, delta, remainder)
		}
		_, _ = io.WriteString(w, body)
	}
}

func open(t *testing.T, urls ...string) (*segment.Generator, error) {
	g, err := remote.Open(t.Context(), urls, " a b&c\r\n", remote.WithToken("s&cret\n"), remote.WithStep(10), quiet)
	if err == nil {
		t.Cleanup(func() { g.Close() })
	}
	return g, err
}

func take(t *testing.T, g *segment.Generator, n int) []sqltype.ID {
	t.Helper()
	ids := make([]sqltype.ID, n)
	err := g.Fill(t.Context(), ids[:n/2])
	for i := n / 2; i < n && err == nil; i++ {
		ids[i], err = g.Next(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return ids
}

func TestEveryIDOfEachRangeIsIssuedOnce(t *testing.T) {
	for _, c := range []struct{ step, delta, remainder, first int64 }{{7, 1, 0, 1}, {100_000, 1, 0, 1}, {7, 2, 1, 1}, {7, 3, 0, 3}} {
		g, err := open(t, serve(t, tinyID(c.step, c.delta, c.remainder)).URL)
		if err != nil {
			t.Fatal(err)
		}
		for i, id := range take(t, g, 100) {
			if want := c.first + int64(i)*c.delta; int64(id) != want {
				t.Fatalf("%+v: got %d, want %d", c, id, want)
			}
		}
	}
}

func TestServerThatIsDownIsSkipped(t *testing.T) {
	dead, even, odd := serve(t, nil), serve(t, tinyID(10, 2, 0)), serve(t, tinyID(10, 2, 1))
	dead.Close()
	g, err := open(t, dead.URL, " "+even.URL+"/\r\n", odd.URL+"/tinyid/", "")
	if err != nil {
		t.Fatal(err)
	}
	ids := take(t, g, 40)
	even.Close()
	ids = append(ids, take(t, g, 100)...)
	if !slices.Contains(ids, 1) || !slices.Contains(ids, 2) || len(slices.Compact(slices.Sorted(slices.Values(ids)))) != len(ids) {
		t.Errorf("got %v", ids)
	}
	if s := g.Status(); !s.Healthy || s.Err == nil || !strings.Contains(s.Err.Error(), dead.URL) {
		t.Errorf("got %+v", s)
	}
}

func TestReplyThatIsNotARangeIsAnError(t *testing.T) {
	for _, body := range []string{
		"", "null", "{}", "<html>", "0,200,1000,1,0", `{"data":null,"code":200}`, `{"data":[1,2],"code":200}`,
		`{"data":{"maxId":1000,"delta":1,"remainder":0},"code":200}`,
		`{"data":{"currentId":0,"maxId":1000,"delta":2},"code":200}`,
		`{"data":{"currentId":0,"maxId":1e3,"delta":1,"remainder":0},"code":200}`,
		`{"data":{"currentId":0,"maxId":9223372036854775808,"delta":1,"remainder":0},"code":200}`,
		strings.Replace(rangeReply(0, 10, 1, 0), "200", "6", 1),
		rangeReply(0, 10, 1, 0) + "x", rangeReply(0, 10, 1, 0)[:40], strings.Repeat(" ", 1<<20) + rangeReply(0, 10, 1, 0),
		rangeReply(10, 10, 1, 0), rangeReply(10, 5, 1, 0), rangeReply(-5, 10, 1, 0), rangeReply(0, -1, 1, 0),
		rangeReply(0, 10, 0, 0), rangeReply(0, 10, -1, 0), rangeReply(0, 10, 2, 2), rangeReply(0, 10, 2, -1), rangeReply(1, 2, 5, 4),
	} {
		if g, err := open(t, serve(t, always(body)).URL); err == nil {
			t.Errorf("%.100q gave %+v", body, g.Status())
		}
	}
}

func TestRangeThatOverlapsAnEarlierOneIsNotIssued(t *testing.T) {
	for _, second := range []string{rangeReply(0, 10, 2, 0), rangeReply(8, 20, 2, 0), rangeReply(0, 20, 3, 1)} {
		replies := make(chan string, 3)
		replies <- rangeReply(0, 10, 2, 0)
		replies <- second
		replies <- rangeReply(100, 200, 2, 0)
		g, err := open(t, serve(t, func(w http.ResponseWriter, r *http.Request) { always(<-replies)(w, r) }).URL)
		if err != nil {
			t.Fatal(err)
		}
		close(replies)
		if got, want := take(t, g, 6), []sqltype.ID{2, 4, 6, 8, 10, 102}; !slices.Equal(got, want) {
			t.Errorf("with %s: got %v, want %v", second, got, want)
		}
	}
}

func TestRefusalsAreNamed(t *testing.T) {
	url := strings.Replace(serve(t, tinyID(10, 1, 0)).URL, "//", "//user:password@", 1)
	_, err := remote.Open(t.Context(), []string{url}, "orders", remote.WithToken("wrong-token"))
	if !errors.Is(err, remote.ErrToken) || strings.Contains(err.Error(), "wrong-token") || strings.Contains(err.Error(), "password") {
		t.Errorf("got %v", err)
	}

	elsewhere := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("the token followed a redirect") })
	_, err = open(t, serve(t, http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP).URL)
	if err == nil || !strings.Contains(err.Error(), "status 307") {
		t.Errorf("got %v", err)
	}
}

func TestBadInputIsRefused(t *testing.T) {
	server := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("there was a request") })
	good := []string{server.URL}
	for words, c := range map[string]struct {
		urls []string
		name string
		opt  remote.Option
	}{
		"no URL":        {[]string{" "}, "orders", quiet},
		"URL 1 of 1":    {[]string{strings.TrimPrefix(server.URL, "http://")}, "orders", quiet},
		"URL 2 of 2":    {[]string{server.URL, server.URL + "?token=secret"}, "orders", quiet},
		"is empty":      {good, "", quiet},
		"Option is nil": {good, "orders", nil},
		"client is nil": {good, "orders", remote.WithHTTPClient(nil)},
		"step 0":        {good, "orders", remote.WithStep(0)},
	} {
		_, err := remote.Open(t.Context(), c.urls, c.name, c.opt)
		if err == nil || !strings.Contains(err.Error(), words) || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v, want %q", err, words)
		}
	}
}
