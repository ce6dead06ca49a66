// Package redisstore keeps worker leases in Redis, for [assigner.OpenStore].
//
// A namespace is one hash, "firn:{workers}:NAMESPACE", with a field for its layout
// and one for each worker. It never expires and must never be deleted.
package redisstore

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/internal/kv"
	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/durable"
	"github.com/firnid/firn/internal/name"
)

// An Option changes a default. A bad value is an error from [New].
type Option func(*backend) error

// WithPrefix starts every key with prefix; the default is "firn:". Stores with
// different prefixes issue the same IDs.
func WithPrefix(prefix string) Option {
	return func(b *backend) (err error) {
		b.prefix, err = name.Clean("prefix", prefix)
		return err
	}
}

// New returns a store on a single server, a Sentinel's master or a cluster. It does
// not use the client, which stays the caller's to close after the generators. The
// store is safe for concurrent use, and its calls return when their context ends
// however the client is set up.
//
// Opening a generator fails with [assigner.ErrNotDurable], naming the settings to
// change, unless Redis syncs every write to its append-only file and cannot evict the
// keys. A generator checks again if it loses its lease. No check can see what a
// failover to a replica would lose.
func New(client redis.UniversalClient, opts ...Option) (assigner.Store, error) {
	if err := durable.CheckClient(client); err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	b := &backend{client: client, prefix: "firn:"}
	if err := arg.Apply(b, opts); err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	return checked{kv.NewStore(b), client}, nil
}

// checked makes sure of Redis's settings before each claim, which starts by reading
// the layout. So a Redis that comes back empty and forgetful is not leased from.
type checked struct {
	assigner.Store
	client redis.UniversalClient
}

func (c checked) Layout(ctx context.Context, namespace string) (string, error) {
	return await.Call(ctx, func() (string, error) {
		if err := durable.Check(ctx, c.client); err != nil {
			return "", err
		}
		return c.Store.Layout(ctx, namespace)
	})
}

// Reads are scripts too, because a client may send a plain read to a replica that
// lags. Values stay strings throughout: Lua's numbers would lose digits.
var (
	now     = redis.NewScript(`return redis.call('TIME')`)
	read    = redis.NewScript(`return redis.call('HGET', KEYS[1], ARGV[1])`)
	readAll = redis.NewScript(`return redis.call('HGETALL', KEYS[1])`)
	insert  = redis.NewScript(`return redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2])`)
	replace = redis.NewScript(`
		if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return 0 end
		redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
		return 1`)
)

type backend struct {
	client redis.UniversalClient
	prefix string
}

// run runs a script on a namespace's hash and converts the reply. The tag keeps all
// hashes on the one master whose clock Now reads, whatever braces a namespace has.
func run[T any](ctx context.Context, b *backend, convert func(*redis.Cmd) (T, error), script *redis.Script, namespace string, args ...any) (T, error) {
	key := b.prefix + "{workers}:" + namespace
	result, err := await.Call(ctx, func() (T, error) { return convert(script.Run(ctx, b.client, []string{key}, args...)) })
	if err != nil {
		return result, fmt.Errorf("redis key %q: %w", key, err)
	}
	return result, nil
}

func (b *backend) Now(ctx context.Context) (time.Time, error) {
	t, err := run(ctx, b, (*redis.Cmd).Int64Slice, now, "")
	if err != nil {
		return time.Time{}, err
	}
	return time.Unix(t[0], t[1]*int64(time.Microsecond)), nil
}

func (b *backend) Read(ctx context.Context, key kv.Key) (kv.Item, bool, error) {
	value, err := run(ctx, b, (*redis.Cmd).Text, read, key.Namespace, key.Name)
	if errors.Is(err, redis.Nil) {
		return kv.Item{}, false, nil
	}
	return kv.Item{Value: value}, err == nil, err
}

func (b *backend) ReadAll(ctx context.Context, namespace string) (map[string]string, error) {
	pairs, err := run(ctx, b, (*redis.Cmd).StringSlice, readAll, namespace)
	values := make(map[string]string, len(pairs)/2)
	for i := 1; i < len(pairs); i += 2 {
		values[pairs[i-1]] = pairs[i]
	}
	return values, err
}

func (b *backend) Insert(ctx context.Context, key kv.Key, value string) error {
	_, err := run(ctx, b, (*redis.Cmd).Bool, insert, key.Namespace, key.Name, value)
	return err
}

func (b *backend) Replace(ctx context.Context, key kv.Key, old kv.Item, value string) (bool, error) {
	return run(ctx, b, (*redis.Cmd).Bool, replace, key.Namespace, key.Name, old.Value, value)
}
