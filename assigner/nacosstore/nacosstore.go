// Package nacosstore keeps worker leases in Nacos 2.3.2 and later or 3.x, for
// [assigner.OpenStore]. It speaks Nacos's HTTP API and needs no SDK.
//
// Each record is a config, "workers.NAMESPACE.WORKER" in the group FIRN. The configs
// must never be deleted, edited or rolled back.
//
// It has been run on Nacos 2.5.1 and 3.0.3, standalone with the embedded database.
package nacosstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/internal/kv"
	"github.com/firnid/firn/internal/arg"
)

// An Option changes a default. A bad value is an error from [New].
type Option func(*client) error

// WithLogin sets the account to log in with when Nacos asks for one, and again
// whenever the token has expired. It needs to read and write in the store's Nacos
// namespace. Neither the password nor a token appears in any error.
func WithLogin(user, password string) Option {
	return func(c *client) error {
		if c.user, c.password = strings.TrimSpace(user), password; c.user == "" || password == "" {
			return errors.New("WithLogin needs both a user and a password")
		}
		return nil
	}
}

var namespaceID = regexp.MustCompile(`^[\w-]{1,64}$`)

// WithNamespaceID sets the ID of the Nacos namespace that holds the configs; the
// default is "firn". Stores in different ones issue the same IDs. It cannot be
// "public", whose ID differs between versions and which 3.x writes in two steps.
func WithNamespaceID(id string) Option {
	return func(c *client) error {
		if c.tenant = strings.TrimSpace(id); !namespaceID.MatchString(c.tenant) || strings.EqualFold(c.tenant, "public") {
			return fmt.Errorf(`namespace ID %.80q must be 1 to 64 letters, digits, "-" and "_", and not "public"`, id)
		}
		return nil
	}
}

// WithHTTPClient sends requests through a copy of hc, for its TLS or proxy settings.
// The store follows no redirects.
func WithHTTPClient(hc *http.Client) Option {
	return func(c *client) error {
		if hc == nil {
			return errors.New("the HTTP client is nil")
		}
		c.http = *hc
		return nil
	}
}

// New returns a store on the Nacos at address, such as "http://HOST:8848". The scheme
// defaults to http and the path to /nacos. The store is safe for concurrent use, and
// needs no closing. On it, the default lease is five minutes.
//
// New proves on a scratch config, which it then deletes, that the server refuses a
// write with a wrong MD5 and accepts one with the right MD5. Servers before 2.3.2
// fail that, and New returns an error. ctx bounds New only, which also gives up after
// a minute.
func New(ctx context.Context, address string, opts ...Option) (assigner.Store, error) {
	base, err := parseAddress(address)
	c := &client{base: base, tenant: "firn", loggingIn: make(chan struct{}, 1)}
	if err := cmp.Or(err, arg.Apply(c, opts)); err != nil {
		return nil, fmt.Errorf("nacosstore: %w", err)
	}
	c.api.Store(nacos3)
	c.token.Store(new(string))
	// A redirect would turn a write into a read, or take the password elsewhere.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	if err := prove(ctx, c); err != nil {
		return nil, fmt.Errorf("nacosstore: %w", err)
	}
	return store{kv.NewStore(backend{c})}, nil
}

type store struct{ assigner.Store }

// DefaultLease is long because Nacos keeps a history row for each renewal for 30 days:
// about 29,000 rows a process, where 30 seconds would leave ten times that.
func (store) DefaultLease() time.Duration { return 5 * time.Minute }

// parseAddress never quotes the address, which may have a password in it.
func parseAddress(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	switch {
	case strings.ContainsAny(address, "@?#"):
		return nil, errors.New("the address can have no account and no query; use WithLogin and WithNamespaceID")
	case strings.Contains(address, ","):
		return nil, errors.New("the address names several servers; name one, or their load balancer")
	case err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return nil, errors.New(`the address is not like "http://HOST:PORT" or "https://HOST:PORT/nacos"`)
	case strings.Trim(u.Path, "/") == "":
		u.Path = "/nacos"
	}
	return u, nil
}
