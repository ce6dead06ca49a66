package nacosstore

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
)

// maxReply is far above a full page of records.
const maxReply = 8 << 20

const addressAdvice = "check the path, and that the port is the server's HTTP port (8848 by default), not the console's or gRPC's"

// A client gets requests to Nacos, in the API that it speaks and with a live token.
type client struct {
	base           *url.URL
	tenant         string
	user, password string
	http           http.Client

	api       atomic.Pointer[api]    // the last that answered
	token     atomic.Pointer[string] // "" until Nacos asks for one
	loggingIn chan struct{}          // a lock that a context can give up on
}

func (c *client) String() string { return "Nacos at " + c.base.String() }

type request struct {
	method  string
	subject string // for errors
	route   func(*api) (path string, params url.Values)
	md5     string
	token   string
}

type reply struct {
	from   *client
	to     request
	api    *api
	status int
	date   string
	body   []byte
}

// do sends a request, and logs in if it is refused. Nacos checks the token before it
// acts, so the request can be sent again.
func (c *client) do(ctx context.Context, req request) (reply, error) {
	req.token = *c.token.Load()
	r, err := c.negotiate(ctx, req)
	if err != nil || r.status != http.StatusForbidden {
		return r, err
	}
	if c.user == "" {
		return r, fmt.Errorf("%w; give an account with WithLogin", r.unexpected())
	}
	if req.token, err = c.renew(ctx, req.token); err != nil {
		return r, err
	}
	if r, err = c.negotiate(ctx, req); err == nil && r.status == http.StatusForbidden {
		err = fmt.Errorf("%w; let user %q read and write in Nacos namespace %q", r.unexpected(), c.user, c.tenant)
	}
	return r, err
}

// renew returns a token in place of one that was refused. Callers share one login.
func (c *client) renew(ctx context.Context, refused string) (string, error) {
	select {
	case c.loggingIn <- struct{}{}:
		defer func() { <-c.loggingIn }()
	case <-ctx.Done():
		return "", fmt.Errorf("log in to %s: %w", c, ctx.Err())
	}
	if token := *c.token.Load(); token != refused {
		return token, nil
	}
	r, err := c.negotiate(ctx, request{method: http.MethodPost, subject: "login", route: func(a *api) (string, url.Values) {
		return a.login, url.Values{"username": {c.user}, "password": {c.password}}
	}})
	if err != nil {
		return "", err
	}
	var granted struct{ AccessToken string }
	if json.Unmarshal(r.body, &granted) != nil || granted.AccessToken == "" {
		advice := "check the user and the password"
		if c.password != strings.TrimSpace(c.password) {
			advice = "the password has white space around it"
		}
		// The body stays out of this, since an error page can echo the form.
		return "", fmt.Errorf("%s did not log in user %q (status %d); %s", c, c.user, r.status, advice)
	}
	c.token.Store(&granted.AccessToken)
	return granted.AccessToken, nil
}

// negotiate tries the other API if the server lacks an endpoint. That finds the version
// at the start, and follows an upgrade under a running process.
func (c *client) negotiate(ctx context.Context, req request) (reply, error) {
	apis := [2]*api{nacos3, nacos2}
	if c.api.Load() == nacos2 {
		apis = [2]*api{nacos2, nacos3}
	}
	for _, a := range apis {
		r, err := c.send(ctx, a, req)
		// 3.x answers so to a path that it lacks. Only its console lacks one of its own API.
		noResource := r.status == http.StatusInternalServerError && bytes.Contains(r.body, []byte("No static resource"))
		switch {
		case err != nil && strings.Contains(err.Error(), "malformed HTTP"):
			return r, fmt.Errorf("%s: %w; %s", c, err, addressAdvice)
		case err != nil:
			return r, fmt.Errorf("%s: %w", c, err)
		case noResource && a == nacos3:
			return r, fmt.Errorf("%s lacks an endpoint of 3.x; %s", c, addressAdvice)
		case !noResource && r.status != http.StatusGone && r.status != http.StatusNotFound || r.noConfig():
			c.api.Store(a)
			return r, nil
		}
	}
	return reply{}, fmt.Errorf("%s has neither the API of 2.x nor that of 3.x; %s", c, addressAdvice)
}

func (c *client) send(ctx context.Context, a *api, req request) (reply, error) {
	path, params := req.route(a)
	target, form := c.base.JoinPath(path), ""
	if req.method == http.MethodPost {
		form = params.Encode()
	} else {
		target.RawQuery = params.Encode()
	}
	out, err := http.NewRequestWithContext(ctx, req.method, target.String(), strings.NewReader(form))
	if err != nil {
		return reply{}, err
	}
	out.Header.Set("Content-Type", "application/x-www-form-urlencoded;charset=UTF-8")
	if req.md5 != "" {
		out.Header.Set("casMd5", req.md5)
	}
	if req.token != "" {
		out.Header.Set("Authorization", "Bearer "+req.token)
	}
	in, err := c.http.Do(out)
	if err != nil {
		return reply{}, err
	}
	defer in.Body.Close()
	body, err := io.ReadAll(http.MaxBytesReader(nil, in.Body, maxReply))
	if err != nil {
		return reply{}, fmt.Errorf("read the reply to %s %s, of at most %d bytes: %w", req.method, req.subject, maxReply, err)
	}
	return reply{c, req, a, in.StatusCode, in.Header.Get("Date"), body}, nil
}

// unexpected is the error for a reply that is not what was asked for.
func (r reply) unexpected() error {
	text := string(r.body)
	if r.to.token != "" {
		text = strings.ReplaceAll(text, r.to.token, "[token]")
	}
	return fmt.Errorf("%s answered %s %s with status %d: %.300q", r.from, r.to.method, r.to.subject, r.status, text)
}
