// Package remote issues a counter's IDs in a process that cannot reach its store. It
// fetches ranges over HTTP from "firn serve" or from a TinyID server, and buffers them as
// package segment does.
package remote

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strings"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/segment"
)

// ErrToken means that a server refused the token, or wants one.
var ErrToken = errors.New("the token is missing, or is not one for this counter")

type config struct {
	token   string
	client  *http.Client
	segment []segment.Option
}

// An Option changes a default. A bad value is an error from [Open].
type Option func(*config) error

// WithToken sends token, less the white space around it, in the body of each request.
func WithToken(token string) Option {
	return func(c *config) error {
		c.token = strings.TrimSpace(token)
		return nil
	}
}

// WithHTTPClient sends requests with client, such as one with TLS settings. The default
// follows no redirect, which would pass the token on.
func WithHTTPClient(client *http.Client) Option {
	return func(c *config) error {
		c.client = client
		return arg.NotNil("the HTTP client", client)
	}
}

// WithStep is [segment.WithStep]. A TinyID server ignores it, and uses its row's step.
func WithStep(n int64) Option { return with(segment.WithStep(n)) }

// WithLogger is [segment.WithLogger].
func WithLogger(log *slog.Logger) Option { return with(segment.WithLogger(log)) }

func with(opt segment.Option) Option {
	return func(c *config) error {
		c.segment = append(c.segment, opt)
		return nil
	}
}

// Open returns a generator for the named counter, with its first range fetched. Each URL
// is a server's base, such as "http://ids-1:8080", and all must serve the same counter.
// They take turns, and one that is down is skipped, in Open too.
//
// Open fails if no server grants a range. The error has each server's cause, which can be
// [ErrToken] or, from "firn serve", [segment.ErrNotFound]. It gives up after 30 seconds or
// when ctx ends; ctx bounds Open only.
func Open(ctx context.Context, urls []string, name string, opts ...Option) (*segment.Generator, error) {
	cfg := config{client: &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}}
	name, err := arg.Name("counter name", name)
	if err := errors.Join(err, arg.Apply(&cfg, opts)); err != nil {
		return nil, fmt.Errorf("remote: %w", err)
	}
	var sources []segment.RangeSource
	for i, text := range urls {
		if text = strings.TrimSpace(text); text == "" { // as after the last comma of a list
			continue
		}
		base, err := url.Parse(text)
		if err != nil || base.Scheme != "http" && base.Scheme != "https" || base.Host == "" || base.RawQuery != "" {
			// The text may have a password or a token in it.
			return nil, fmt.Errorf(`remote: URL %d of %d is not like "http://HOST:PORT" or "https://HOST/PATH"`, i+1, len(urls))
		}
		// TinyID's own base is often given with its context path.
		base.Path = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), "/tinyid")
		s := server{client: cfg.client, url: base.JoinPath("tinyid/id/nextSegmentId").String(), counter: name, token: cfg.token}
		sources = append(sources, segment.RangeSource{Name: fmt.Sprintf("counter %q at %s", name, base.Redacted()), Fetch: s.fetch})
	}
	if len(sources) == 0 {
		return nil, errors.New("remote: there is no URL")
	}
	return segment.OpenRanges(ctx, sources, cfg.segment...)
}
