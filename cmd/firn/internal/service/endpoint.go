package service

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// An endpoint is one path of one of the three APIs.
type endpoint struct {
	path   string
	answer func(*http.Request) (reply, error)
	refuse func(refusal) reply // in the form that the API's clients expect
}

type reply struct {
	status      int
	contentType []string
	body        []byte
	inFlight    int64 // to release once body is written
}

// Header values are shared, to spare each request their allocation.
var (
	plainText = []string{"text/plain; charset=utf-8"}
	jsonText  = []string{"application/json"}
	noStore   = []string{"no-store"}
)

func textReply(body []byte) reply {
	return reply{status: http.StatusOK, contentType: plainText, body: body}
}

func jsonReply[T any](status int, body T) reply {
	text, _ := json.Marshal(body) // Each T is a plain struct.
	return reply{status: status, contentType: jsonText, body: text}
}

// A refusal is an error that a client may see. Its message is never the store's, and
// never starts like a number.
type refusal struct {
	status  int
	message string
}

func (r refusal) Error() string { return r.message }

func plainRefusal(r refusal) reply {
	return reply{status: r.status, contentType: plainText, body: []byte(r.message + "\n")}
}

func badRequest(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// explain turns any error into a refusal. Generators log their own troubles.
func explain(err error) refusal {
	if r, ok := errors.AsType[refusal](err); ok {
		return r
	}
	switch {
	case errors.Is(err, segment.ErrNotFound):
		return refusal{http.StatusNotFound, "no such counter"}
	case errors.Is(err, segment.ErrExhausted):
		return refusal{http.StatusInternalServerError, "the counter is exhausted; a daily one has more IDs after midnight"}
	default:
		return refusal{http.StatusServiceUnavailable, "no ID is available; the service's log has the cause"}
	}
}

func (s *service) handler(e endpoint) http.HandlerFunc {
	observe := s.metrics.observer(e.path)
	return func(w http.ResponseWriter, r *http.Request) {
		start, header := time.Now(), w.Header()
		var answer reply
		err := parseForm(w, r)
		if err == nil {
			answer, err = e.answer(r)
		}
		if answer.inFlight > 0 {
			defer s.inFlight.Release(answer.inFlight)
		}
		outcome := http.StatusOK
		if err != nil {
			why := explain(err)
			answer, outcome = e.refuse(why), why.status
			header.Set("Firn-Error", why.message)
			if answer.status == http.StatusUnauthorized {
				header.Set("WWW-Authenticate", "Bearer")
			}
			if why == errLogin {
				header.Add("WWW-Authenticate", `Basic realm="Firn: the password is the token"`)
			}
		}
		if s.connections.nearlyFull() { // Idle connections must not take the last places.
			header.Set("Connection", "close")
		}
		// A cache in between would give one ID to two clients.
		header["Content-Type"], header["Cache-Control"] = answer.contentType, noStore
		w.WriteHeader(answer.status)
		_, _ = w.Write(answer.body)
		observe(outcome, time.Since(start))
	}
}

// parseForm fills r.Form from the query and a form body, as Leaf and TinyID do.
func parseForm(w http.ResponseWriter, r *http.Request) error {
	if r.URL.RawQuery == "" && r.ContentLength == 0 {
		return nil
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxForm)
	if err := r.ParseForm(); err != nil {
		return badRequest("the parameters are malformed, or the body is longer than %d bytes", maxForm)
	}
	return nil
}

// batch reads how many IDs a request asks for.
func batch(r *http.Request, param string) (int, error) {
	text := strings.TrimSpace(r.Form.Get(param))
	if text == "" {
		return 1, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > maxBatch {
		return 0, badRequest("%s must be a whole number from 1 to %d", param, maxBatch)
	}
	return n, nil
}

// source returns the named counter, or snowflakes for no name.
func (s *service) source(r *http.Request, counter string) (sqltype.Source, error) {
	if counter == "" {
		return s.Snowflakes, nil
	}
	return s.counters.get(r.Context(), counter)
}

// A listFormat is the text before, between and after the IDs of an answer.
type listFormat struct {
	contentType          []string
	open, separator, end string
}

// list answers with as many IDs as param asks for, if the request's token allows it.
func (s *service) list(r *http.Request, counter, param string, f listFormat) (reply, error) {
	if err := s.Tokens.admit(r, counter); err != nil {
		return reply{}, err
	}
	n, err := batch(r, param)
	if err != nil {
		return reply{}, err
	}
	source, err := s.source(r, counter)
	if err != nil {
		return reply{}, err
	}
	answer := reply{status: http.StatusOK, contentType: f.contentType}
	if n > smallBatch {
		if !s.inFlight.TryAcquire(int64(n)) {
			return reply{}, refusal{http.StatusServiceUnavailable, "too many IDs are being sent; try again, or ask for fewer"}
		}
		answer.inFlight = int64(n)
	}
	ids := make([]sqltype.ID, n)
	if err := source.Fill(r.Context(), ids); err != nil {
		return answer, err
	}
	s.metrics.issued(counter, int64(n))
	answer.body = f.join(ids)
	return answer, nil
}

func (f listFormat) join(ids []sqltype.ID) []byte {
	text := append(make([]byte, 0, len(f.open)+len(ids)*(19+len(f.separator))+len(f.end)), f.open...)
	for i, id := range ids {
		if i > 0 {
			text = append(text, f.separator...)
		}
		text, _ = id.AppendText(text)
	}
	return append(text, f.end...)
}
