package nacosstore

import (
	"cmp"
	"context"
	"crypto/md5"
	"crypto/rand"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/firnid/firn/assigner/internal/kv"
)

// Nacos has one conditional write: it updates a config whose content has a given MD5,
// and inserts a missing one whatever the MD5. An insert never overwrites, but the
// loser of two may get a database error or, on Derby, be told that it won.
type backend struct{ *client }

// noContent is the MD5 of nothing that is ever stored. A blank one means "always".
const noContent = "00000000000000000000000000000000"

func checksum(content string) string { return fmt.Sprintf("%x", md5.Sum([]byte(content))) }

func dataID(key kv.Key) string { return "workers." + kv.Escape(key.Namespace) + "." + key.Name }

// Now is the host's clock, kept within what the server's Date header allows. So a host
// that is far off sees the server's time, and gets ErrClockSkew as on any store.
func (b backend) Now(ctx context.Context) (time.Time, error) {
	// Date drops the fraction of a second, and Tomcat reuses it for one more.
	const coarseness = 2 * time.Second
	sent := time.Now()
	r, err := b.fetch(ctx, "clock")
	if err != nil {
		return time.Time{}, err
	}
	earliest, err := http.ParseTime(r.date)
	if err != nil {
		return time.Time{}, fmt.Errorf("%s sent the Date header %q, so the host's clock cannot be checked", b, r.date)
	}
	now := time.Now()
	return earliest.Add(min(max(now.Sub(earliest), 0), coarseness+now.Sub(sent))), nil
}

func (b backend) Read(ctx context.Context, key kv.Key) (kv.Item, bool, error) {
	content, found, err := b.read(ctx, dataID(key))
	return kv.Item{Value: content}, found, err
}

func (b backend) ReadAll(ctx context.Context, namespace string) (map[string]string, error) {
	prefix := dataID(kv.Key{Namespace: namespace})
	ids, err := b.search(ctx, prefix+"*")
	if err != nil {
		return nil, err
	}
	var names []string
	for _, id := range ids {
		// The search is SQL's LIKE, in which "_" matches too much.
		if name, ours := strings.CutPrefix(id, prefix); ours {
			names = append(names, name)
		}
	}
	return kv.ReadEach(ctx, b.Read, namespace, names)
}

func (b backend) Insert(ctx context.Context, key kv.Key, value string) error {
	published, err := b.publish(ctx, dataID(key), value, noContent)
	if published {
		return nil
	}
	// However the refusal was worded, all that matters is that the config is there.
	_, found, readErr := b.read(ctx, dataID(key))
	if found {
		return nil
	}
	return cmp.Or(err, readErr, fmt.Errorf("%s did not store %s; see its log", b, dataID(key)))
}

// Replace reads its write back. Were the config deleted since old was read, the write
// would be an insert, and two processes could both be told that theirs was made.
func (b backend) Replace(ctx context.Context, key kv.Key, old kv.Item, value string) (bool, error) {
	if published, err := b.publish(ctx, dataID(key), value, checksum(old.Value)); !published {
		return false, err
	}
	content, _, err := b.read(ctx, dataID(key))
	return content == value, err
}

// prove checks the conditional write by its effects. Before 2.3.0 Nacos ignores the
// MD5, and 2.3.0 and 2.3.1 compare the stored one with that of the new content.
func prove(ctx context.Context, c *client) error {
	if _, err := md5.New().Write(nil); err != nil {
		return fmt.Errorf("a conditional write in Nacos needs MD5: %w", err)
	}
	id := "scratch." + rand.Text()
	if _, err := c.publish(ctx, id, "first", noContent); err != nil {
		return err
	}
	defer func() { _, _ = c.do(ctx, c.about(http.MethodDelete, id, nil)) }() // One that is left does no harm.

	for _, step := range []struct {
		md5      string
		accepted bool
		content  string // afterwards
		fault    string
	}{
		{noContent, false, "first", "did not refuse a write with a wrong MD5"},
		{checksum("first"), true, "second", "did not accept a write with the right MD5"},
	} {
		accepted, err := c.publish(ctx, id, "second", step.md5)
		if err != nil {
			return err
		}
		content, _, err := c.read(ctx, id)
		if err != nil {
			return err
		}
		if accepted != step.accepted || content != step.content {
			return fmt.Errorf("%s %s, so it cannot keep leases apart; upgrade it to 2.3.2 or later", c, step.fault)
		}
	}
	return nil
}
