// Package redisstore keeps segment counters in Redis, for [segment.OpenStore].
//
// They are fields of one hash, "firn:segments": "last:NAME" is a counter's value, and
// "shape:NAME" its format version, stride, remainder and random bits.
package redisstore

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/durable"
	"github.com/firnid/firn/internal/name"
	"github.com/firnid/firn/segment"
)

const (
	lastField   = "last:"
	shapeField  = "shape:"
	shapeFormat = "v1 %d %d %d"
)

type store struct {
	client redis.UniversalClient
	key    string
}

// An Option changes a default. A bad value is an error from [New].
type Option func(*store) error

// WithPrefix starts the hash's key with prefix; the default is "firn:". Stores with
// different prefixes issue the same IDs.
func WithPrefix(prefix string) Option {
	return func(s *store) error {
		clean, err := name.Clean("prefix", prefix)
		s.key = clean + "segments"
		return err
	}
}

// New returns a store on a single server, a Sentinel's master or a cluster. It does
// not use the client, which stays the caller's to close.
//
// Opening or creating a counter fails with [segment.ErrNotDurable], naming the
// setting to change, unless Redis syncs every write to its append-only file and
// cannot evict the hash. A generator checks again after each failure.
func New(client redis.UniversalClient, opts ...Option) (segment.Store, error) {
	if err := durable.CheckClient(client); err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	s := &store{client: client, key: "firn:segments"}
	if err := arg.Apply(s, opts); err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	return s, nil
}

// Reads are scripts too, because a cluster client may send other reads to a replica.
// Numbers stay text throughout: Lua's lose digits above 2^53.
var (
	get  = redis.NewScript(`return redis.call('HMGET', KEYS[1], ARGV[1], ARGV[2])`)
	list = redis.NewScript(`return redis.call('HGETALL', KEYS[1])`)

	create = redis.NewScript(`
		if redis.call('HEXISTS', KEYS[1], ARGV[1]) + redis.call('HEXISTS', KEYS[1], ARGV[2]) == 0 then
			redis.call('HSET', KEYS[1], ARGV[1], ARGV[3], ARGV[2], ARGV[4])
		end
		return 0`)

	// If the client runs this twice, it returns the second range and the first is a gap.
	advance = redis.NewScript(`
		local last, floor = redis.call('HGET', KEYS[1], ARGV[1]), ARGV[3]
		if last then
			if #last < #floor or #last == #floor and last < floor then
				redis.call('HSET', KEYS[1], ARGV[1], floor)
			end
			redis.call('HINCRBY', KEYS[1], ARGV[1], ARGV[4])
		end
		return redis.call('HMGET', KEYS[1], ARGV[1], ARGV[2])`)
)

func (s *store) run(ctx context.Context, script *redis.Script, counter string, args ...any) *redis.Cmd {
	return script.Run(ctx, s.client, []string{s.key}, append([]any{lastField + counter, shapeField + counter}, args...)...)
}

func (s *store) Get(ctx context.Context, counter string) (segment.Counter, error) {
	if err := durable.Check(ctx, s.client); err != nil {
		return segment.Counter{}, err
	}
	return s.reply(counter, s.run(ctx, get, counter))
}

func (s *store) Create(ctx context.Context, c segment.Counter) error {
	if err := durable.Check(ctx, s.client); err != nil {
		return err
	}
	return s.run(ctx, create, c.Name, c.Last, fmt.Sprintf(shapeFormat, c.Stride, c.Remainder, c.RandomBits)).Err()
}

func (s *store) Advance(ctx context.Context, counter string, floor, n int64) (segment.Counter, error) {
	return s.reply(counter, s.run(ctx, advance, counter, floor, n))
}

func (s *store) List(ctx context.Context) ([]segment.Counter, error) {
	pairs, err := list.Run(ctx, s.client, []string{s.key}).StringSlice()
	if err != nil {
		return nil, fmt.Errorf("hash %q: %w", s.key, err)
	}
	fields := map[string]string{}
	for pair := range slices.Chunk(pairs, 2) {
		fields[pair[0]] = pair[1]
	}
	var counters []segment.Counter
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		if counter, ok := strings.CutPrefix(field, lastField); ok {
			c, err := s.parse(counter, fields[field], fields[shapeField+counter])
			if err != nil {
				return nil, err
			}
			counters = append(counters, c)
		}
	}
	return counters, nil
}

// reply reads the two fields that a script returned.
func (s *store) reply(counter string, cmd *redis.Cmd) (segment.Counter, error) {
	fields, err := cmd.Slice()
	switch {
	case err != nil && strings.Contains(err.Error(), "would overflow"):
		return segment.Counter{}, segment.ErrExhausted
	case err != nil:
		return segment.Counter{}, fmt.Errorf("hash %q: %w", s.key, err)
	}
	last, found := fields[0].(string)
	if !found {
		return segment.Counter{}, fmt.Errorf("hash %q: %w", s.key, segment.ErrNotFound)
	}
	shape, _ := fields[1].(string)
	return s.parse(counter, last, shape)
}

func (s *store) parse(counter, last, shape string) (c segment.Counter, err error) {
	c.Name = counter
	if c.Last, err = strconv.ParseInt(last, 10, 64); err == nil {
		_, err = fmt.Sscanf(shape, shapeFormat, &c.Stride, &c.Remainder, &c.RandomBits)
	}
	if err != nil {
		return c, fmt.Errorf("%w: hash %q has %.40q and %.40q for counter %q, which is damaged or from a later Firn",
			segment.ErrMismatch, s.key, last, shape, counter)
	}
	return c, nil
}
