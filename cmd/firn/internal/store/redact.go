package store

import (
	"io"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var credentials = regexp.MustCompile(`(?is)^[^@]*:.*@|password=`)

// HasPassword reports whether text looks like a URL or a DSN with a password in it.
func HasPassword(text string) bool { return credentials.MatchString(text) }

// A Redactor is a writer that hides passwords, since a driver or a server can repeat
// one in an error. Each Write must be a whole message. It is safe for concurrent use.
type Redactor struct {
	mu        sync.Mutex
	w         io.Writer
	passwords []*regexp.Regexp
}

// NewRedactor returns a Redactor that writes to w.
func NewRedactor(w io.Writer) *Redactor { return &Redactor{w: w} }

// Hide adds the passwords of a.
func (r *Redactor) Hide(a Address) {
	password, _ := a.url.User.Password()
	passwords := []string{password}
	for key, values := range a.url.Query() {
		if strings.Contains(strings.ToLower(key), "password") {
			passwords = append(passwords, values...)
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, password := range passwords {
		if password != "" {
			r.passwords = append(r.passwords, spellings(password))
		}
	}
}

var shortWord = regexp.MustCompile(`^\w{1,4}$`)

// spellings matches a password as it is, in a URL and in a quoted string.
func spellings(password string) *regexp.Regexp {
	if shortWord.MatchString(password) { // Hiding it inside other words would only give it away.
		return regexp.MustCompile(`\b` + password + `\b`)
	}
	quoted := strconv.Quote(password)
	all := []string{url.QueryEscape(password), url.UserPassword("", password).String()[1:], quoted[1 : len(quoted)-1], password}
	for i, s := range all {
		all[i] = regexp.QuoteMeta(strings.ToValidUTF8(s, "\uFFFD"))
	}
	return regexp.MustCompile(strings.Join(all, "|"))
}

func (r *Redactor) Write(message []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	hidden := message
	for _, password := range r.passwords {
		hidden = password.ReplaceAllLiteral(hidden, []byte("xxxxx"))
	}
	_, err := r.w.Write(hidden)
	return len(message), err
}
