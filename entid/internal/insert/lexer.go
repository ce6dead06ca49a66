package insert

import (
	"strconv"
	"strings"

	"entgo.io/ent/dialect"
)

type kind uint8

const (
	end      kind = iota
	unclosed      // a quote or comment that never ends
	word
	quotedName
	literal
	placeholder
	symbol
)

// A token is query[start:stop].
type token struct {
	kind        kind
	start, stop int
}

// A lexer splits SQL into tokens, and skips white space and comments.
type lexer struct {
	query           string
	mysql, postgres bool

	token     // the current one
	args  int // how many arguments the placeholders so far need
	arg   int // the index of the last placeholder's argument
}

func newLexer(dialectName, query string) lexer {
	l := lexer{query: query, mysql: dialectName == dialect.MySQL, postgres: dialectName == dialect.Postgres}
	l.next()
	return l
}

func (l *lexer) text() string { return l.query[l.start:l.stop] }

// done reports whether no token is left.
func (l *lexer) done() bool { return l.kind == end || l.kind == unclosed }

// at reports whether the current token is the symbol c.
func (l *lexer) at(c byte) bool { return l.kind == symbol && l.query[l.start] == c }

// atWord reports whether the current token is the keyword.
func (l *lexer) atWord(keyword string) bool {
	return l.kind == word && strings.EqualFold(l.text(), keyword)
}

// skip moves past the symbol c, if that is the current token.
func (l *lexer) skip(c byte) bool {
	found := l.at(c)
	if found {
		l.next()
	}
	return found
}

// skipWords moves past the keywords, if all of them come next.
func (l *lexer) skipWords(keywords ...string) bool {
	ahead := *l
	for _, keyword := range keywords {
		if !ahead.atWord(keyword) {
			return false
		}
		ahead.next()
	}
	*l = ahead
	return true
}

func (l *lexer) next() {
	for found := false; !found; {
		found = l.scan()
	}
}

// scan reads the text after the current token, and reports whether that was a token.
func (l *lexer) scan() bool {
	for l.stop < len(l.query) && l.query[l.stop] <= ' ' {
		l.stop++
	}
	l.start = l.stop
	rest := l.query[l.start:]
	if rest == "" {
		l.kind = end
		return true
	}
	switch c := rest[0]; {
	case c == '(' || c == ')' || c == ',': // Most of a bulk insert.
		l.take(symbol, 1)
	case c == '?' && !l.postgres:
		l.take(placeholder, 1)
		l.arg = l.args
		l.args++
	case c == '$' && l.postgres:
		l.dollar(rest)
	case c == '\'':
		l.quoted(literal, l.mysql)
	case c == '"' && l.mysql:
		l.quoted(literal, true)
	case c == '"' || c == '`':
		l.quoted(quotedName, false)
	case l.postgres && (strings.HasPrefix(rest, "E'") || strings.HasPrefix(rest, "e'")):
		l.stop++
		l.quoted(literal, true)
	case isWordByte(c):
		l.take(word, wordLength(rest))
	case strings.HasPrefix(rest, "/*"):
		return !l.enclosed("/*", "*/")
	case strings.HasPrefix(rest, "--") && !l.mysql, strings.HasPrefix(rest, "-- "), c == '#' && l.mysql:
		line, _, _ := strings.Cut(rest, "\n")
		l.stop += len(line)
		return false
	default:
		l.take(symbol, 1)
	}
	return true
}

func (l *lexer) take(k kind, length int) { l.kind, l.stop = k, l.start+length }

// quoted reads up to the closing quote. A doubled quote does not close.
func (l *lexer) quoted(k kind, backslashEscapes bool) {
	q, quote := l.query, l.query[l.stop]
	for i := l.stop + 1; i < len(q); i++ {
		switch {
		case q[i] == '\\' && backslashEscapes, q[i] == quote && i+1 < len(q) && q[i+1] == quote:
			i++
		case q[i] == quote:
			l.kind, l.stop = k, i+1
			return
		}
	}
	l.kind, l.stop = unclosed, len(q)
}

// enclosed reads from open to closing, and reports whether it found the latter.
func (l *lexer) enclosed(open, closing string) bool {
	inside, _, found := strings.Cut(l.query[l.start+len(open):], closing)
	if !found {
		l.kind, l.stop = unclosed, len(l.query)
		return false
	}
	l.take(literal, len(open)+len(inside)+len(closing))
	return true
}

// dollar reads PostgreSQL's $1 or $tag$text$tag$.
func (l *lexer) dollar(rest string) {
	length := 1 + wordLength(rest[1:])
	if strings.HasPrefix(rest[length:], "$") {
		l.enclosed(rest[:length+1], rest[:length+1])
	} else if n, err := strconv.Atoi(rest[1:length]); err == nil && n > 0 {
		l.take(placeholder, length)
		l.arg, l.args = n-1, max(l.args, n)
	} else {
		l.take(symbol, 1)
	}
}

func wordLength(s string) int {
	n := 0
	for n < len(s) && isWordByte(s[n]) {
		n++
	}
	return n
}

func isWordByte(c byte) bool {
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || c == '_' || c >= 0x80
}
