package service

import (
	"bytes"
	"context"
	"html/template"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/firnid/firn/segment"
)

var (
	htmlText = []string{"text/html; charset=utf-8"}

	statusPage = template.Must(template.New("").Parse(`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Firn: {{.Title}}</title>
<style>body{font-family:sans-serif}th,td{padding:.3em 1.5em .3em 0;text-align:left}</style>
<h1>{{.Title}}</h1>
<table>
<tr>{{range .Columns}}<th>{{.}}{{end}}
{{range .Rows}}<tr>{{range .}}<td>{{.}}{{end}}
{{end}}</table>
{{if not .Rows}}<p>There are none.{{end}}
`))
)

// A page is a table whose first column is a counter's name.
type page struct {
	Title   string
	Columns []string
	Rows    [][]string
}

// cachePage shows the counters that this process has buffered.
func (s *service) cachePage(r *http.Request) (reply, error) {
	if err := s.leafTokens().admitAny(r); err != nil {
		return reply{}, err
	}
	p := page{Title: "Counters in this process", Columns: []string{"Counter", "Buffered IDs", "State"}}
	for name, open := range s.counters.open.Range {
		status, state := open.(*counter).Status(), "healthy"
		if !status.Healthy {
			state = "degraded; the log has the cause"
		}
		p.Rows = append(p.Rows, []string{name.(string), decimal(status.Reserve), state})
	}
	return s.show(r, p)
}

// dbPage shows the counters in the store.
func (s *service) dbPage(r *http.Request) (reply, error) {
	if err := s.leafTokens().admitAny(r); err != nil {
		return reply{}, err
	}
	counters, err := s.storedCounters(r.Context())
	if err != nil {
		return reply{}, err
	}
	p := page{Title: "Counters in the store", Columns: []string{"Counter", "Last number granted", "IDs left"}}
	for _, c := range counters {
		p.Rows = append(p.Rows, []string{c.Name, decimal(c.Last), decimal(c.Left())})
	}
	return s.show(r, p)
}

// storedCounters takes at most one of the store's connections, however many ask.
func (s *service) storedCounters(ctx context.Context) ([]segment.Counter, error) {
	if s.Counters == nil {
		return nil, nil
	}
	if !s.listing.TryLock() {
		return nil, refusal{http.StatusServiceUnavailable, "the store is being read for another request; try again"}
	}
	defer s.listing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, openTimeout)
	defer cancel()
	counters, err := s.Counters.List(ctx)
	if err != nil {
		s.Log.Warn("cannot list the counters", "error", err)
		return nil, refusal{http.StatusServiceUnavailable, "the store cannot be read; the service's log has the cause"}
	}
	return counters, nil
}

// show leaves out the counters that the request's token is not for.
func (s *service) show(r *http.Request, p page) (reply, error) {
	p.Rows = slices.DeleteFunc(p.Rows, func(row []string) bool { return s.leafTokens().admit(r, row[0]) != nil })
	slices.SortFunc(p.Rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	var body bytes.Buffer
	err := statusPage.Execute(&body, p)
	return reply{status: http.StatusOK, contentType: htmlText, body: body.Bytes()}, err
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
