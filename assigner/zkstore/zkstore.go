// Package zkstore keeps worker leases in ZooKeeper, for [assigner.OpenStore].
//
// Each record is a persistent node, ROOT/workers/NAMESPACE/WORKER, that changes only
// by versioned writes. Nothing depends on a session: an ephemeral node would take the
// worker's high-water mark with it. The nodes must never be deleted.
package zkstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/internal/kv"
	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/await"
)

// An Option changes a default. A bad value is an error from [New].
type Option func(*backend) error

// WithACL sets the ACL of the nodes that the store creates. By default every client
// may do anything to them. Each process needs to create, read and write.
func WithACL(acl []zk.ACL) Option {
	return func(b *backend) error {
		if b.acl = slices.Clone(acl); len(acl) == 0 {
			return errors.New("the ACL is empty")
		}
		return nil
	}
}

// New returns a store on conn that keeps its nodes under root, such as "/firn".
// Stores with different roots issue the same IDs. The store is safe for concurrent
// use, and its calls return when their context ends although conn's do not. Close
// conn after the generators.
//
// New creates root if it is missing, and fails if it cannot write there. ctx bounds
// New only.
func New(ctx context.Context, conn *zk.Conn, root string, opts ...Option) (assigner.Store, error) {
	root, err := arg.Name("root", root)
	if err == nil && (!strings.HasPrefix(root, "/") || path.Clean(root) == "/") {
		err = fmt.Errorf(`root %q is not a path below the top, such as "/firn"`, root)
	}
	b := &backend{conn: conn, root: root, acl: zk.WorldACL(zk.PermAll)}
	if err := cmp.Or(err, arg.NotNil("the connection", conn), arg.Apply(b, opts)); err != nil {
		return nil, fmt.Errorf("zkstore: %w", err)
	}
	if _, err := b.Now(ctx); err != nil {
		return nil, fmt.Errorf("zkstore: %w", err)
	}
	return kv.NewStore(b), nil
}

type backend struct {
	conn *zk.Conn
	root string
	acl  []zk.ACL
}

func (b *backend) node(key kv.Key) string {
	return path.Join(b.root, "workers", kv.Escape(key.Namespace), key.Name)
}

// call makes one request about a node.
func call[T any](ctx context.Context, conn *zk.Conn, node string, request func() (T, error)) (result T, err error) {
	if err = awaitSession(ctx, conn); err == nil {
		result, err = await.Call(ctx, request)
	}
	if err != nil {
		return result, fmt.Errorf("ZooKeeper node %s: %w", node, err)
	}
	return result, nil
}

// awaitSession keeps requests out of the client's queue while it reconnects. Behind a
// silent server's handshake they would stay there, each with its goroutine, for over six
// session timeouts.
func awaitSession(ctx context.Context, conn *zk.Conn) error {
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	for conn.State() != zk.StateHasSession {
		if err := await.Sleep(ctx, 10*time.Millisecond); err != nil {
			return fmt.Errorf("the connection has no session (%v): %w", conn.State(), err)
		}
	}
	return nil
}

// Now writes, because ZooKeeper shows its clock only as the time of a write.
func (b *backend) Now(ctx context.Context) (time.Time, error) {
	const anyVersion = -1
	node := path.Join(b.root, "clock")
	touch := func() (*zk.Stat, error) { return b.conn.Set(node, nil, anyVersion) }
	stat, err := call(ctx, b.conn, node, touch)
	if errors.Is(err, zk.ErrNoNode) {
		if err = b.create(ctx, node, ""); err == nil {
			stat, err = call(ctx, b.conn, node, touch)
		}
	}
	if err != nil {
		return time.Time{}, err
	}
	return time.UnixMilli(stat.Mtime), nil
}

// catchUp makes a follower apply what the leader has, so that the next read is fresh.
func (b *backend) catchUp(ctx context.Context, node string) error {
	_, err := call(ctx, b.conn, node, func() (string, error) { return b.conn.Sync(node) })
	return err
}

func (b *backend) Read(ctx context.Context, key kv.Key) (kv.Item, bool, error) {
	if err := b.catchUp(ctx, b.node(key)); err != nil {
		return kv.Item{}, false, err
	}
	return b.get(ctx, key)
}

func (b *backend) get(ctx context.Context, key kv.Key) (kv.Item, bool, error) {
	node := b.node(key)
	item, err := call(ctx, b.conn, node, func() (kv.Item, error) {
		data, stat, err := b.conn.Get(node)
		if err != nil {
			return kv.Item{}, err
		}
		return kv.Item{Value: string(data), Version: stat.Version}, nil
	})
	if errors.Is(err, zk.ErrNoNode) {
		return item, false, nil
	}
	return item, err == nil, err
}

func (b *backend) ReadAll(ctx context.Context, namespace string) (map[string]string, error) {
	node := b.node(kv.Key{Namespace: namespace})
	if err := b.catchUp(ctx, node); err != nil {
		return nil, err
	}
	names, err := call(ctx, b.conn, node, func() ([]string, error) {
		names, _, err := b.conn.Children(node)
		return names, err
	})
	if err != nil && !errors.Is(err, zk.ErrNoNode) {
		return nil, err
	}
	return kv.ReadEach(ctx, b.get, namespace, names)
}

func (b *backend) Insert(ctx context.Context, key kv.Key, value string) error {
	return b.create(ctx, b.node(key), value)
}

// create makes a node unless it exists. It works upwards, and so needs no rights on
// parents that are already there.
func (b *backend) create(ctx context.Context, node, value string) error {
	const persistent = 0 // Older clients have no name for it.
	request := func() (string, error) { return b.conn.Create(node, []byte(value), persistent, b.acl) }
	_, err := call(ctx, b.conn, node, request)
	if parent := path.Dir(node); errors.Is(err, zk.ErrNoNode) && parent != "/" {
		if err = b.create(ctx, parent, ""); err == nil {
			_, err = call(ctx, b.conn, node, request)
		}
	}
	if errors.Is(err, zk.ErrNodeExists) {
		return nil
	}
	return err
}

func (b *backend) Replace(ctx context.Context, key kv.Key, old kv.Item, value string) (bool, error) {
	node := b.node(key)
	_, err := call(ctx, b.conn, node, func() (*zk.Stat, error) { return b.conn.Set(node, []byte(value), old.Version) })
	if errors.Is(err, zk.ErrBadVersion) || errors.Is(err, zk.ErrNoNode) {
		return false, nil
	}
	return err == nil, err
}
