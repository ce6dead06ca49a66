package service

import (
	"cmp"
	"context"
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/health"
	"github.com/firnid/firn/internal/sqldb"
)

// Tokens says who may get IDs from which source. The zero value admits nobody, and a nil one
// everybody. Add tokens before serving.
type Tokens struct {
	fixed  grants
	tinyID atomic.Pointer[grants]
}

// A grant lets a token use one counter, or with none every source. Tokens
// are compared by digest, so the time that a lookup takes gives nothing away.
type grant struct {
	token   [sha256.Size]byte
	counter string
}

type grants map[grant]bool

// A token is long enough that a heading or a stray word does not become one.
var tokenSyntax = regexp.MustCompile(`^[\w.~+/=-]{16,255}$`)

// Add lets token use a counter, or every source if counter is empty.
func (t *Tokens) Add(token, counter string) error {
	if !tokenSyntax.MatchString(token) {
		return errors.New("a token is 16 to 255 letters, digits and . _ ~ + / = -")
	}
	if t.fixed == nil {
		t.fixed = grants{}
	}
	t.fixed[grant{sha256.Sum256([]byte(token)), counter}] = true
	return nil
}

var lineEnd = regexp.MustCompile(`\r\n?|\n`)

// Read adds the lines of a file: each is a token, then perhaps white space and a
// counter's name. Errors give a line's number, and never its text.
func (t *Tokens) Read(r io.Reader) error {
	const maxFile = 1 << 20
	text, err := io.ReadAll(io.LimitReader(r, maxFile+1))
	if err != nil {
		return err
	}
	if len(text) > maxFile {
		return errors.New("it is larger than 1 MiB")
	}
	empty := true
	for i, line := range lineEnd.Split(string(text), -1) {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := t.addLine(line); err != nil {
			return fmt.Errorf("line %d is not TOKEN or TOKEN COUNTER: %w", i+1, err)
		}
		empty = false
	}
	if empty {
		return errors.New("it has no token")
	}
	return nil
}

func (t *Tokens) addLine(line string) error {
	token := strings.Fields(line)[0]
	counter := strings.TrimSpace(line[len(token):])
	if _, err := arg.Name("counter", counter); counter != "" && err != nil || strings.HasPrefix(counter, "#") {
		return errors.New("a counter's name is up to 128 printable bytes, and a comment needs a line of its own")
	}
	return t.Add(token, counter)
}

// FollowTinyID reads TinyID's table of tokens, and again at each interval until ctx
// ends. When a later read fails, the tokens stay as they were.
func (t *Tokens) FollowTinyID(ctx context.Context, db *sqldb.DB, interval time.Duration, log *slog.Logger) error {
	if err := t.readTinyID(ctx, db); err != nil {
		return err
	}
	go func() {
		var failing health.Alarm
		for tick := time.Tick(interval); ; {
			select {
			case <-ctx.Done():
				return
			case <-tick:
				failing.Set(log, t.readTinyID(ctx, db), "cannot refresh TinyID's tokens", "TinyID's tokens are fresh again")
			}
		}
	}()
	return nil
}

func (t *Tokens) readTinyID(ctx context.Context, db *sqldb.DB) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	all := grants{}
	err := db.Read(ctx, func(tx sqldb.Tx) error {
		return tx.Query(ctx, func(rows *sql.Rows) error {
			var token, counter string
			err := rows.Scan(&token, &counter)
			all[grant{sha256.Sum256([]byte(token)), counter}] = true
			return err
		}, "SELECT token, biz_type FROM tiny_id_token WHERE token <> '' AND biz_type <> ''")
	})
	if err != nil {
		return fmt.Errorf("read table tiny_id_token: %w", err)
	}
	t.tinyID.Store(&all)
	return nil
}

var errBadToken = refusal{http.StatusUnauthorized, "the token is missing, or is not one for this source"}

// admit checks the request's token for a counter, or for snowflakes if it is empty.
func (t *Tokens) admit(r *http.Request, counter string) error {
	if t == nil {
		return nil
	}
	asked := grant{t.digest(r), counter}
	if tinyID := t.tinyID.Load(); t.fixed[grant{token: asked.token}] || t.fixed[asked] || tinyID != nil && (*tinyID)[asked] {
		return nil
	}
	return errBadToken
}

// admitsAny reports whether the request's token is one for some source.
func (t *Tokens) admitsAny(r *http.Request) bool { return t == nil || t.knows(t.digest(r)) }

func (t *Tokens) knows(token [sha256.Size]byte) bool {
	for _, all := range []grants{t.fixed, *cmp.Or(t.tinyID.Load(), new(grants))} {
		for g := range all {
			if g.token == token {
				return true
			}
		}
	}
	return false
}

func (t *Tokens) digest(r *http.Request) [sha256.Size]byte {
	token := r.Form.Get("token")
	if scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		token = bearer
	}
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	if strings.Contains(token, " ") && !t.knows(digest) { // A + in an address arrives as a space.
		return sha256.Sum256([]byte(strings.ReplaceAll(token, " ", "+")))
	}
	return digest
}
