// Package durable runs Lua scripts only on a Redis that keeps what Firn needs, and
// tells them which server that is. A forgotten lease or counter is granted again.
package durable

import (
	"context"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/internal/await"
	"github.com/firnid/firn/internal/health"
)

// A Need is what a script requires of the server, as Lua that checks it. It uses only
// INFO, because managed services and narrow ACLs hide CONFIG.
type Need string

const (
	// Unchecked requires nothing.
	Unchecked Need = ""

	// Leases requires a master that cannot evict the key; the volatile policies evict
	// only keys that expire. The fence covers a server that restarts empty.
	//
	// READONLY makes go-redis drop the connection and look for the master again.
	Leases Need = `
		if field(replication, 'role') == 'slave' then
			return redis.error_reply('READONLY this server is a replica; connect to the master')
		end
		local policy = field(redis.call('INFO', 'memory'), 'maxmemory_policy')
		if policy ~= 'noeviction' and not policy:find('^volatile%-') then
			table.insert(fixes, 'set "maxmemory-policy noeviction" (it is ' .. policy .. ')')
		end`

	// Counters also requires an append-only file. Until its first rewrite ends there may
	// be none. The jump that follows a restart covers writes that were not yet synced.
	Counters Need = Leases + `
		local persistence = redis.call('INFO', 'persistence')
		if field(persistence, 'aof_enabled') ~= '1' then
			table.insert(fixes, 'set "appendonly yes"')
		elseif field(persistence, 'aof_base_size') == '0' and
			(field(persistence, 'aof_rewrite_in_progress') == '1' or field(persistence, 'aof_rewrite_scheduled') == '1') then
			return redis.error_reply('TRYAGAIN the first rewrite of the append-only file has not ended')
		end`
)

// refusal starts the error of a script whose Need is not met.
const refusal = "NOTDURABLE "

const prelude = `
	local function field(info, name) return info:match('\n' .. name .. ':([^\r]*)') or '' end
	local replication, fixes = redis.call('INFO', 'replication'), {}
	%s
	if #fixes > 0 then return redis.error_reply('` + refusal + `' .. table.concat(fixes, '; ')) end

	local identity = field(replication, 'master_replid')
	if identity == '' then identity = field(redis.call('INFO', 'server'), 'run_id') end
	local function started_ms()
		local uptime = field(redis.call('INFO', 'server'), 'uptime_in_seconds')
		return (redis.call('TIME')[1] - uptime + 1) * 1000
	end
`

// A Script is Lua that works on one key. It is sent whole each time: EVALSHA needs
// SHA-1, which panics in FIPS-only mode.
type Script struct{ source string }

// NewScript returns a script that runs body if the server meets need. The check is
// atomic with body, and on the server that has the key.
//
// The body can use identity, a string that changes at each promotion and each restart,
// and started_ms(), a time up to two seconds after the server's start.
func NewScript(need Need, body string) Script {
	return Script{fmt.Sprintf(prelude, need) + body}
}

// Run runs the script, and returns when ctx ends however the client is set up. A
// refusal wraps health.ErrNotDurable and names each setting to change.
func (s Script) Run(ctx context.Context, client redis.UniversalClient, key string, args ...any) *redis.Cmd {
	reply, err := await.Call(ctx, func() (any, error) { return client.Eval(ctx, s.source, []string{key}, args...).Result() })
	if redis.HasErrorPrefix(err, refusal) {
		_, fixes, _ := strings.Cut(err.Error(), refusal)
		err = fmt.Errorf("%w: in Redis, %s", health.ErrNotDurable, fixes)
	}
	return redis.NewCmdResult(reply, err)
}
