// Package store opens the store that a URL names, and keeps the URL's password out
// of messages.
package store

import (
	"errors"
	"fmt"
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

const (
	forms      = "sqlite:PATH, mysql://USER:PASSWORD@HOST:PORT/DATABASE, postgres://…, redis://…, zk://… or nacos://…"
	encodeHint = "percent-encode any of @ / ? # % and space in the user, the password or a parameter (@ is %40)"
)

// comment matches what env files, YAML, INI and SQL would ignore, or end a value with.
var comment = regexp.MustCompile("\\s(#|;|//|/\\*|--( |$))|[;,`“”‘’]$")

// An Address is a store's URL that has been checked. It never names a default host.
type Address struct{ url url.URL }

// Parse checks a URL without connecting. Its errors never quote the text, because a
// password cannot be told from the rest of a malformed URL.
func Parse(text string) (Address, error) {
	// Some env files pass their quotes on.
	text = strings.Trim(strings.TrimSpace(text), `"'`)
	scheme, rest, _ := strings.Cut(text, ":")
	scheme = strings.ToLower(scheme)
	switch {
	case comment.MatchString(text):
		return Address{}, errors.New("the URL seems to be followed by a comment or other text, which would name a second store; remove it, or " + encodeHint)
	case strings.ContainsFunc(text, func(r rune) bool { return !unicode.IsPrint(r) }):
		return Address{}, errors.New("the URL has a line break or an invisible character in it")
	case scheme == "sqlite" || scheme == "sqlite3":
		return parseSQLite(strings.TrimSpace(strings.TrimPrefix(rest, "//")))
	case connectors[scheme] == nil || !strings.HasPrefix(rest, "//"):
		return Address{}, errors.New("the URL is not one of " + forms)
	case strings.Contains(rest, "tcp("):
		return Address{}, errors.New("the URL has the driver's tcp(HOST:PORT); write mysql://USER:PASSWORD@HOST:PORT/DATABASE")
	}

	u, err := url.Parse(text)
	if err == nil {
		_, err = url.ParseQuery(u.RawQuery)
	}
	switch {
	// An @ past the host means that a password was cut short and taken for a port.
	case err != nil || strings.Contains(text, "#") || strings.Contains(u.EscapedPath()+u.RawQuery, "@"):
		return Address{}, errors.New("the URL is malformed; check its port, and " + encodeHint)
	case u.Hostname() == "" && (!strings.HasPrefix(scheme, "postgres") || u.Query().Get("host") == ""):
		return Address{}, errors.New("the URL names no host")
	}
	return Address{*u}, nil
}

// parseSQLite takes only a plain path. Any other spelling of one file would be a
// second store, which issues the same IDs.
func parseSQLite(path string) (Address, error) {
	switch {
	case path == "" || strings.HasPrefix(path, ":memory:"):
		return Address{}, errors.New("sqlite: needs the path of a file; a database in memory would forget its IDs")
	case strings.HasPrefix(path, "file:") || strings.Contains(path, "?") || strings.ContainsAny(path[:1], `"'`) || strings.Contains(filepath.Base(path), "#"):
		return Address{}, errors.New(`sqlite: takes a plain path, without "file:", parameters, quotes or a comment`)
	}
	return Address{url.URL{Scheme: "sqlite", Path: path}}, nil
}

// String names the store for messages, without its account or parameters.
func (a Address) String() string {
	if a.url.Scheme == "sqlite" {
		return "sqlite:" + a.url.Path
	}
	return a.url.Scheme + "://" + a.url.Host + a.url.EscapedPath()
}

// params returns the URL's parameters. A misspelt one could select another store,
// so only the known ones are allowed.
func params(u url.URL, known ...string) (url.Values, error) {
	query := u.Query()
	for _, key := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, key) {
			return nil, fmt.Errorf("the URL cannot have the parameter %q; it takes %q", key, known)
		}
	}
	return query, nil
}
