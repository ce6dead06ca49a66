package service

import (
	"net/http"
	"strings"
)

func (s *service) nativeIDs(r *http.Request) (reply, error) {
	// A request that was misread would get IDs from the wrong source, so none is guessed at.
	for param, values := range r.Form {
		if param != "count" && param != "segment" && param != "token" || len(values) > 1 {
			return reply{}, badRequest("the parameters are count, segment and token, each at most once")
		}
	}
	counter := strings.TrimSpace(r.Form.Get("segment"))
	switch {
	case counter == "" && r.Form.Has("segment"):
		return reply{}, badRequest("segment is empty; leave it out for snowflakes")
	case r.ContentLength != 0 && len(r.PostForm) == 0:
		return reply{}, badRequest("send the parameters in the query or as a form")
	}
	return s.list(r, counter, "count", listFormat{jsonText, `{"ids":["`, `","`, `"]}`})
}

func nativeRefusal(r refusal) reply {
	return jsonReply(r.status, struct {
		Error string `json:"error"`
	}{r.message})
}
