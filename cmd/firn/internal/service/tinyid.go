package service

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/firnid/firn/segment"
)

// TinyID's codes in the body.
const (
	tinyOK       = 200
	tinyBadToken = 5
	tinyFailed   = 6
)

type tinyEnvelope struct {
	Data    *tinySegment `json:"data"`
	Code    int          `json:"code"`
	Message string       `json:"message"`
}

// A tinySegment is the IDs above Current and up to Max that have the remainder. The
// client asks for the next one when it passes Loading.
type tinySegment struct {
	Current   int64 `json:"currentId"`
	Loading   int64 `json:"loadingId"`
	Max       int64 `json:"maxId"`
	Delta     int64 `json:"delta"`
	Remainder int64 `json:"remainder"`
}

func bizType(r *http.Request) (string, error) {
	counter := strings.TrimSpace(r.Form.Get("bizType"))
	if counter == "" {
		return "", badRequest("bizType is missing")
	}
	return counter, nil
}

func (s *service) tinyIDs(r *http.Request) (reply, error) {
	return s.tinyBatch(r, listFormat{jsonText, `{"data":[`, ",", `],"code":200,"message":""}`})
}

func (s *service) tinyIDsSimple(r *http.Request) (reply, error) {
	return s.tinyBatch(r, listFormat{plainText, "", ",", ""})
}

func (s *service) tinyBatch(r *http.Request, f listFormat) (reply, error) {
	counter, err := bizType(r)
	if err != nil {
		return reply{}, err
	}
	return s.list(r, counter, "batchSize", f)
}

func (s *service) tinyRange(r *http.Request) (reply, error) {
	seg, err := s.tinySegment(r)
	return jsonReply(http.StatusOK, tinyEnvelope{Data: &seg, Code: tinyOK}), err
}

// tinyRangeSimple has no newline, which TinyID's Java client would fail to parse.
func (s *service) tinyRangeSimple(r *http.Request) (reply, error) {
	seg, err := s.tinySegment(r)
	return textReply(fmt.Appendf(nil, "%d,%d,%d,%d,%d", seg.Current, seg.Loading, seg.Max, seg.Delta, seg.Remainder)), err
}

func (s *service) tinySegment(r *http.Request) (tinySegment, error) {
	counter, err := bizType(r)
	if err != nil {
		return tinySegment{}, err
	}
	if err := s.Tokens.admit(r, counter); err != nil {
		return tinySegment{}, err
	}
	source, err := s.counters.get(r.Context(), counter)
	if err != nil {
		return tinySegment{}, err
	}
	if !source.hasRanges {
		return tinySegment{}, badRequest("a daily counter, or one with random bits, has no ranges")
	}
	run, err := nextRange(r, source.Generator)
	if err != nil {
		return tinySegment{}, err
	}
	// TinyID starts from the ID before the range's first, a whole stride below it.
	after, last := max(int64(run.After)+1-run.Stride, 0), int64(run.Last)
	s.metrics.issued(counter, (last-after-1)/run.Stride+1)
	return tinySegment{after, after + (last-after)/5, last, run.Stride, run.Remainder}, nil
}

// maxRange bounds what one request can use up of a counter.
const maxRange = 1 << 24

// nextRange heeds size, which TinyID does not have. It lets package remote follow demand.
func nextRange(r *http.Request, ids *segment.Generator) (segment.Range, error) {
	if !r.Form.Has("size") {
		return ids.NextRange(r.Context())
	}
	n, err := strconv.ParseInt(strings.TrimSpace(r.Form.Get("size")), 10, 64)
	if err != nil || n < 1 {
		return segment.Range{}, badRequest("size must be a positive whole number")
	}
	return ids.NextRangeOf(r.Context(), min(n, maxRange))
}

// tinyRefusal is a 200 with no data, since TinyID's clients read the code in the body.
func tinyRefusal(r refusal) reply {
	code := tinyFailed
	if r.status == http.StatusUnauthorized {
		code = tinyBadToken
	}
	return jsonReply(http.StatusOK, tinyEnvelope{Code: code, Message: r.message})
}

// tinySimpleRefusal has no body, since TinyID's clients take any body for IDs.
func tinySimpleRefusal(r refusal) reply { return reply{status: r.status, contentType: plainText} }
