package service

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"html/template"
	"math"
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
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Firn: {{.Title}}</title>
<style>
body{font-family:sans-serif;margin:1em}
th,td{padding:.3em 1.5em .3em 0;text-align:left;vertical-align:top}
td:first-child{overflow-wrap:anywhere}
@media (width<40em){
  tr{display:block;padding:.5em 0;border-top:1px solid #ccc}
  tr:has(th){display:none}
  td{display:block;padding:.1em 0}
  td:first-child{font-weight:bold}
  td::before{color:#555}
  td:nth-child(2)::before{content:"{{index .Columns 1}}: "}
  td:nth-child(3)::before{content:"{{index .Columns 2}}: "}
}
</style>
<h1>{{.Title}}</h1>
{{if .Rows}}<table>
<tr>{{range .Columns}}<th>{{.}}{{end}}
{{range .Rows}}<tr>{{range .}}<td>{{.}}{{end}}
{{end}}</table>
{{else}}<p>{{.Empty}}{{end}}
`))
)

// A page is a table whose first column is a counter's name.
type page struct {
	Title   string
	Empty   string // is shown if there are no rows
	Columns []string
	Rows    [][]string
}

// cachePage shows the counters that this process has buffered.
func (s *service) cachePage(r *http.Request) (reply, error) {
	if err := s.admitBrowser(r); err != nil {
		return reply{}, err
	}
	p := page{
		Title: "Counters in this process", Columns: []string{"Counter", "Buffered IDs", "State"},
		Empty: "No counter has been used since this process started. The page /db lists the counters in the store.",
	}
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
	if err := s.admitBrowser(r); err != nil {
		return reply{}, err
	}
	counters, err := s.storedCounters(r.Context())
	if err != nil {
		return reply{}, err
	}
	p := page{
		Title: "Counters in the store", Columns: []string{"Counter", "Last number granted", "IDs left"},
		Empty: "The store has no counters to show.",
	}
	for _, c := range counters {
		left := decimal(c.Left())
		if c.Digits > 0 {
			left += " today"
		}
		p.Rows = append(p.Rows, []string{c.Name, LastNumber(c), left})
	}
	return s.show(r, p)
}

// storedCounters takes at most one of the store's connections, however many ask.
func (s *service) storedCounters(ctx context.Context) ([]segment.Counter, error) {
	if s.Counters == nil {
		return nil, nil
	}
	counters, err, _ := s.listing.Do("", func() (any, error) {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), openTimeout) // Others wait for it too.
		defer cancel()
		return s.Counters.List(ctx)
	})
	if err != nil {
		s.Log.Warn("cannot list the counters", "error", err)
		return nil, refusal{http.StatusServiceUnavailable, "the store cannot be read; the service's log has the cause"}
	}
	return counters.([]segment.Counter), nil
}

// LastNumber returns the last number that a counter has granted. A daily one stores a date and
// a count of 11 digits, which may pass the day's end, and shows them as its IDs do.
func LastNumber(c segment.Counter) string {
	if c.Digits == 0 || c.Last == 0 {
		return decimal(c.Last)
	}
	return fmt.Sprintf("%d%0*d", c.Last/1e11, c.Digits, min(c.Last%1e11, int64(math.Pow10(c.Digits))-1))
}

// admitBrowser also takes the token as a login. Only the pages do, since a browser then
// sends it with any site's requests.
func (s *service) admitBrowser(r *http.Request) error {
	if user, password, ok := r.BasicAuth(); ok {
		r.Header.Set("Authorization", "Bearer "+cmp.Or(password, user))
	}
	if !s.leafTokens().admitsAny(r) {
		return errLogin
	}
	return nil
}

var errLogin = refusal{http.StatusUnauthorized, "this page needs a token: reload it, and give the token as the password, with any user name"}

// show leaves out the counters that the request's token is not for.
func (s *service) show(r *http.Request, p page) (reply, error) {
	p.Rows = slices.DeleteFunc(p.Rows, func(row []string) bool { return s.leafTokens().admit(r, row[0]) != nil })
	slices.SortFunc(p.Rows, func(a, b []string) int { return strings.Compare(a[0], b[0]) })
	var body bytes.Buffer
	err := statusPage.Execute(&body, p)
	return reply{status: http.StatusOK, contentType: htmlText, body: body.Bytes()}, err
}

func decimal(n int64) string { return strconv.FormatInt(n, 10) }
