// Package redisstore keeps worker leases in Redis, for [assigner.OpenStore].
//
// A namespace is one hash, "firn:{workers}:NAMESPACE", with a field for its layout
// and one for each worker, and a second hash for its fence. They never expire and
// must not be deleted.
package redisstore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/internal/kv"
	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/durable"
)

// An Option changes a default. A bad value is an error from [New].
type Option func(*backend) error

// WithPrefix starts every key with prefix; the default is "firn:". Stores with
// different prefixes issue the same IDs.
func WithPrefix(prefix string) Option {
	return func(b *backend) (err error) {
		b.prefix, err = arg.Name("prefix", prefix)
		return err
	}
}

// New returns a store on a single server, a Sentinel's master or a cluster. It does
// not use the client, which stays the caller's to close after the generators. The
// store is safe for concurrent use, and its calls return when their context ends
// however the client is set up.
//
// The store is an [assigner.FailoverStore], so Redis needs no persistence. Its calls
// fail with [assigner.ErrNotDurable] if Redis can evict the keys, and so does New for
// a client that moves keys between independent servers, as a Ring does.
func New(client redis.UniversalClient, opts ...Option) (assigner.Store, error) {
	b := backend{client: client, prefix: "firn:"}
	if err := cmp.Or(durable.CheckClient(client), arg.Apply(&b, opts)); err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	return store{kv.NewStore(b), b}, nil
}

type store struct {
	assigner.Store
	backend backend
}

func (s store) SwapAndIdentify(ctx context.Context, namespace string, old, next assigner.Record) (bool, assigner.Server, error) {
	s.backend.server = new(assigner.Server)
	swapped, err := kv.NewStore(s.backend).Swap(ctx, namespace, old, next)
	return swapped, *s.backend.server, err
}

// Reads are scripts too, because a client may send a plain read to a replica that
// lags. Values stay strings throughout: Lua's numbers would lose digits.
var (
	now     = durable.NewScript(durable.Unchecked, `return redis.call('TIME')`)
	read    = durable.NewScript(durable.Leases, `return redis.call('HGET', KEYS[1], ARGV[1])`)
	readAll = durable.NewScript(durable.Leases, `return redis.call('HGETALL', KEYS[1])`)
	insert  = durable.NewScript(durable.Leases, `return redis.call('HSETNX', KEYS[1], ARGV[1], ARGV[2])`)

	replaceFenced = durable.NewScript(durable.Leases, replace)
	// A wrapper that hides SwapAndIdentify leaves no fence, so Redis must then keep its data.
	replaceUnfenced = durable.NewScript(durable.Counters, replace)
)

const replace = `
	if redis.call('HGET', KEYS[1], ARGV[1]) ~= ARGV[2] then return {} end
	redis.call('HSET', KEYS[1], ARGV[1], ARGV[3])
	local time = redis.call('TIME')
	return {identity, time[1], time[2], string.format('%d', started_ms())}`

type backend struct {
	client redis.UniversalClient
	prefix string
	server *assigner.Server // where Replace describes the server, in SwapAndIdentify
}

// run runs a script on a namespace's hash and converts the reply. The tag keeps all
// hashes on the one master whose clock Now reads, whatever braces a namespace has.
func run[T any](ctx context.Context, b backend, convert func(*redis.Cmd) (T, error), script durable.Script, namespace string, args ...any) (T, error) {
	key := b.prefix + "{workers}:" + namespace
	result, err := convert(script.Run(ctx, b.client, key, args...))
	if err != nil {
		return result, fmt.Errorf("redis key %q: %w", key, err)
	}
	return result, nil
}

func (b backend) Now(ctx context.Context) (time.Time, error) {
	t, err := run(ctx, b, (*redis.Cmd).Int64Slice, now, "")
	if err != nil {
		return time.Time{}, err
	}
	return fromTIME(t), nil
}

// fromTIME converts seconds and microseconds.
func fromTIME(t []int64) time.Time { return time.Unix(t[0], t[1]*int64(time.Microsecond)) }

func (b backend) Read(ctx context.Context, key kv.Key) (kv.Item, bool, error) {
	value, err := run(ctx, b, (*redis.Cmd).Text, read, key.Namespace, key.Name)
	if errors.Is(err, redis.Nil) {
		return kv.Item{}, false, nil
	}
	return kv.Item{Value: value}, err == nil, err
}

func (b backend) ReadAll(ctx context.Context, namespace string) (map[string]string, error) {
	pairs, err := run(ctx, b, (*redis.Cmd).StringSlice, readAll, namespace)
	values := make(map[string]string, len(pairs)/2)
	for i := 1; i < len(pairs); i += 2 {
		values[pairs[i-1]] = pairs[i]
	}
	return values, err
}

func (b backend) Insert(ctx context.Context, key kv.Key, value string) error {
	_, err := run(ctx, b, (*redis.Cmd).Bool, insert, key.Namespace, key.Name, value)
	return err
}

func (b backend) Replace(ctx context.Context, key kv.Key, old kv.Item, value string) (bool, error) {
	if b.server == nil {
		reply, err := run(ctx, b, (*redis.Cmd).Slice, replaceUnfenced, key.Namespace, key.Name, old.Value, value)
		if errors.Is(err, assigner.ErrNotDurable) {
			err = fmt.Errorf("%w; or make the store's wrapper an assigner.FailoverStore", err)
		}
		return len(reply) > 0, err
	}
	reply, err := run(ctx, b, (*redis.Cmd).Slice, replaceFenced, key.Namespace, key.Name, old.Value, value)
	if len(reply) == 0 {
		return false, err
	}
	times, err := redis.NewCmdResult(reply[1:], nil).Int64Slice()
	if err == nil {
		*b.server = assigner.Server{ID: fmt.Sprint(reply[0]), Now: fromTIME(times), Started: time.UnixMilli(times[2])}
	}
	return err == nil, err
}
