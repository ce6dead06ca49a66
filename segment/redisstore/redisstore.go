// Package redisstore keeps segment counters in Redis, for [segment.OpenStore].
//
// They are fields of one hash, "firn:segments". "last:NAME" is a counter's value, and
// "shape:NAME" its format version and pinned settings. "server:NAME" is the identity
// of the server that last advanced it, "jump:NAME" its largest jump, and "jumps:NAME"
// how often a daily counter has jumped on its current day.
package redisstore

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/durable"
	"github.com/firnid/firn/internal/health"
	"github.com/firnid/firn/segment"
)

const (
	lastField   = "last:"
	shapeField  = "shape:"
	shapeFormat = "v1 %d %d %d"

	// A daily counter's stride is zero, so that a Firn that knows none refuses it.
	dailyShape = "v1 0 0 0 daily "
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
		clean, err := arg.Name("prefix", prefix)
		s.key = clean + "segments"
		return err
	}
}

// New returns a store on a single server, a Sentinel's master or a cluster. It does
// not use the client, which stays the caller's to close.
//
// Opening, creating or advancing a counter fails with [segment.ErrNotDurable], naming
// the setting to change, unless Redis has an append-only file and cannot evict the hash.
// The store is a [segment.Jumper]: a counter jumps after each failover or restart.
func New(client redis.UniversalClient, opts ...Option) (segment.Store, error) {
	s := &store{client: client, key: "firn:segments"}
	if err := cmp.Or(durable.CheckClient(client), arg.Apply(s, opts)); err != nil {
		return nil, fmt.Errorf("redisstore: %w", err)
	}
	return s, nil
}

// Reads are scripts too, because a cluster client may send other reads to a replica.
// Numbers stay text throughout: Lua's lose digits above 2^53.
var (
	get  = durable.NewScript(durable.Counters, `return redis.call('HMGET', KEYS[1], 'last:' .. ARGV[1], 'shape:' .. ARGV[1], 'server:' .. ARGV[1])`)
	list = durable.NewScript(durable.Unchecked, `return redis.call('HGETALL', KEYS[1])`)
	now  = durable.NewScript(durable.Unchecked, `return redis.call('TIME')[1]`)

	create = durable.NewScript(durable.Counters, `
		local last, shape = 'last:' .. ARGV[1], 'shape:' .. ARGV[1]
		if redis.call('HEXISTS', KEYS[1], last) + redis.call('HEXISTS', KEYS[1], shape) == 0 then
			redis.call('HSET', KEYS[1], last, ARGV[2], shape, ARGV[3])
		end
		return 0`)

	// If the client runs this twice, it returns the second range and the first is a gap.
	// With no jump among its arguments it is a plain Advance.
	advance = durable.NewScript(durable.Counters, `
		local name, floor, n, jump, maxJump, callersServer, day, maxDayJump, maxDayJumps = unpack(ARGV)
		local function read(field) return redis.call('HGET', KEYS[1], field .. name) end
		local function write(field, value) redis.call('HSET', KEYS[1], field .. name, value) end
		local function add(value) redis.call('HINCRBY', KEYS[1], 'last:' .. name, value) end
		local function less(a, b) return #a < #b or #a == #b and a < b end

		local last, skipped = read('last:'), '0'
		if not last or not last:find('^%d+$') then return {last, read('shape:')} end
		if less(last, floor) then write('last:', floor) end
		if jump then
			local largest, server = read('jump:') or '0', read('server:')
			if less(largest, jump) then write('jump:', jump) else jump = largest end
			local moved = (server or callersServer ~= '' and callersServer or identity) ~= identity
			if moved then skipped = less(jump, maxJump) and jump or maxJump end
			if day ~= '0' then -- A day's counts are small enough for Lua's numbers.
				local jumps = tonumber(read('jumps:') or 0)
				if less(last, day) then
					skipped, jumps = string.format('%d', skipped + jumps * math.min(jump, maxDayJump)), 0
				end
				write('jumps:', math.min(jumps + (moved and 1 or 0), maxDayJumps))
			end
			if skipped ~= '0' then add(skipped) end
			if server ~= identity then write('server:', identity) end
		end
		add(n)
		return {read('last:'), read('shape:'), identity, jump or '0', skipped}`)
)

func (s *store) Get(ctx context.Context, name string) (segment.Counter, error) {
	g, err := s.grant(name, get.Run(ctx, s.client, s.key, name))
	return g.Counter, err
}

func (s *store) Create(ctx context.Context, c segment.Counter) error {
	shape := fmt.Sprintf(shapeFormat, c.Stride, c.Remainder, c.RandomBits)
	if c.Digits != 0 {
		shape = fmt.Sprintf("%s%d %s", dailyShape, c.Digits, c.Zone)
	}
	return create.Run(ctx, s.client, s.key, c.Name, c.Last, shape).Err()
}

func (s *store) Advance(ctx context.Context, name string, floor, n int64) (segment.Counter, error) {
	g, err := s.grant(name, advance.Run(ctx, s.client, s.key, name, floor, n))
	return g.Counter, err
}

func (s *store) AdvanceOrJump(ctx context.Context, r segment.Request) (segment.Grant, error) {
	return s.grant(r.Name, advance.Run(ctx, s.client, s.key, r.Name, r.Floor, r.N, r.Jump, r.MaxJump, r.Server,
		r.Day, r.MaxDayJump, segment.MaxDayJumps))
}

func (s *store) Now(ctx context.Context) (time.Time, error) {
	seconds, err := now.Run(ctx, s.client, s.key).Int64()
	return time.Unix(seconds, 0), err
}

func (s *store) List(ctx context.Context) ([]segment.Counter, error) {
	pairs, err := list.Run(ctx, s.client, s.key).StringSlice()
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

// grant reads what a script returned: the counter's two fields, the server's identity
// and, after a write, the largest jump and the numbers skipped.
func (s *store) grant(name string, cmd *redis.Cmd) (g segment.Grant, err error) {
	reply, err := cmd.Slice()
	switch {
	case err != nil && strings.Contains(err.Error(), "would overflow"):
		return g, segment.ErrExhausted
	case err != nil:
		return g, fmt.Errorf("hash %q: %w", s.key, err)
	case len(reply) == 3 && reply[0] == nil && reply[2] != nil:
		return g, fmt.Errorf("hash %q: %w: %w", s.key, segment.ErrNotFound, health.ErrDeleted)
	case len(reply) == 0 || reply[0] == nil:
		return g, fmt.Errorf("hash %q: %w", s.key, segment.ErrNotFound)
	}
	var text [5]string
	for i := range min(len(reply), len(text)) {
		text[i], _ = reply[i].(string)
	}
	if g.Counter, err = s.parse(name, text[0], text[1]); err == nil && len(reply) == len(text) {
		g.Server = text[2]
		_, err = fmt.Sscan(text[3]+" "+text[4], &g.Jump, &g.Skipped)
	}
	return g, err
}

func (s *store) parse(name, last, shape string) (segment.Counter, error) {
	c := segment.Counter{Name: name, Stride: 1}
	var lastErr, shapeErr error
	c.Last, lastErr = strconv.ParseInt(last, 10, 64)
	if daily, ok := strings.CutPrefix(shape, dailyShape); ok {
		var digits string
		digits, c.Zone, _ = strings.Cut(daily, " ")
		c.Digits, shapeErr = strconv.Atoi(digits)
	} else {
		_, shapeErr = fmt.Sscanf(shape, shapeFormat, &c.Stride, &c.Remainder, &c.RandomBits)
	}
	if lastErr != nil || shapeErr != nil || c.Last < 0 {
		return c, fmt.Errorf("%w: hash %q has %.40q and %.40q for counter %q, which is damaged or from a later Firn",
			segment.ErrMismatch, s.key, last, shape, name)
	}
	return c, nil
}
