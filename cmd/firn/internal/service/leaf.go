package service

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

func (s *service) leafSnowflake(r *http.Request) (reply, error) { return s.leafID(r, "") }

func (s *service) leafSegment(r *http.Request) (reply, error) {
	counter := strings.TrimSpace(r.PathValue("key"))
	if counter == "" {
		return reply{}, segment.ErrNotFound
	}
	return s.leafID(r, counter)
}

// leafTokens returns the tokens for Leaf's paths: nil, which admits everybody, if they are open.
func (s *service) leafTokens() *Tokens {
	if s.OpenLeaf {
		return nil
	}
	return s.Tokens
}

func (s *service) leafID(r *http.Request, counter string) (reply, error) {
	if err := s.leafTokens().admit(r, counter); err != nil {
		return reply{}, err
	}
	source, err := s.source(r, counter)
	if err != nil {
		return reply{}, err
	}
	id, err := source.Next(r.Context())
	if err != nil {
		return reply{}, err
	}
	s.metrics.issued(counter, 1)
	text, err := id.MarshalText()
	return textReply(text), err
}

// leafDecode needs no token, since it only does arithmetic. Like Leaf, it shows the
// time in the server's zone, and answers 200 for text that is not an ID.
func (s *service) leafDecode(r *http.Request) (reply, error) {
	var body struct {
		Worker   string `json:"workerId,omitzero"`
		Sequence string `json:"sequenceId,omitzero"`
		Time     string `json:"timestamp,omitzero"`
		Error    string `json:"errorMsg,omitzero"`
	}
	id, err := sqltype.Parse(r.Form.Get("snowflakeId"))
	switch p := s.Layout.Decode(id); {
	case err != nil:
		body.Error = err.Error()
	case id < 0 || !p.Time.Before(s.Layout.End()):
		body.Error = "the ID does not fit the layout"
	default:
		body.Worker, body.Sequence = strconv.Itoa(p.Datacenter<<s.Layout.WorkerBits|p.Worker), strconv.Itoa(p.Sequence)
		body.Time = fmt.Sprintf("%d(%s)", p.Time.UnixMilli(), p.Time.Local().Format("2006-01-02 15:04:05.000"))
	}
	return jsonReply(http.StatusOK, body), nil
}

// leafRefusal is a 500, as all of Leaf's are, except for a token, which Leaf never asks for.
func leafRefusal(r refusal) reply {
	if r.status != http.StatusUnauthorized {
		r.status = http.StatusInternalServerError
	}
	return plainRefusal(r)
}
