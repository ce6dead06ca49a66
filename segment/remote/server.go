package remote

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/firnid/firn/segment"
	"github.com/firnid/firn/sqltype"
)

// TinyID's codes in the body of a reply.
const (
	codeOK       = 200
	codeBadToken = 5
)

const maxReply = 16 << 10

// A server speaks TinyID's protocol.
type server struct {
	client              *http.Client
	url, counter, token string
}

type reply struct {
	Code    int    `json:"code"`
	Message string `json:"message"`

	// The range is the IDs above Current and up to Max that have the remainder. A field
	// that is missing must not pass for zero.
	Data struct {
		Current   *int64 `json:"currentId"`
		Max       *int64 `json:"maxId"`
		Delta     *int64 `json:"delta"`
		Remainder *int64 `json:"remainder"`
	} `json:"data"`
}

// fetch asks for n IDs with a POST, which no cache answers and no access log shows the
// token of. TinyID ignores the size.
func (s server) fetch(ctx context.Context, n int64) (segment.Range, error) {
	form := url.Values{"bizType": {s.counter}, "token": {s.token}, "size": {strconv.FormatInt(n, 10)}}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, s.url, strings.NewReader(form.Encode()))
	if err != nil {
		return segment.Range{}, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	request.Header.Set("Accept", "application/json")
	response, err := s.client.Do(request)
	if err != nil {
		return segment.Range{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxReply))
	if err != nil {
		return segment.Range{}, err
	}
	if response.StatusCode != http.StatusOK {
		return segment.Range{}, fmt.Errorf("the server answered with status %d", response.StatusCode)
	}
	var r reply
	if err := json.Unmarshal(body, &r); err != nil {
		return segment.Range{}, fmt.Errorf("the reply %.60q is not a range: %w", body, err)
	}
	return r.result()
}

func (r reply) result() (segment.Range, error) {
	switch d := r.Data; {
	case r.Code == codeBadToken:
		return segment.Range{}, ErrToken
	case r.Code != codeOK:
		for _, known := range []error{segment.ErrNotFound, segment.ErrExhausted} {
			if strings.Contains(r.Message, known.Error()) {
				return segment.Range{}, known
			}
		}
		return segment.Range{}, fmt.Errorf("the server answered with code %d: %.200q", r.Code, r.Message)
	case d.Current == nil || d.Max == nil || d.Delta == nil || d.Remainder == nil:
		return segment.Range{}, errors.New("the reply is not a range: it needs currentId, maxId, delta and remainder")
	default:
		return segment.Range{After: sqltype.ID(*d.Current), Last: sqltype.ID(*d.Max), Stride: *d.Delta, Remainder: *d.Remainder}, nil
	}
}
