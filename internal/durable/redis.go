package durable

import (
	"context"
	"fmt"
	"strings"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/internal/health"
)

// Check asks a server, or every master of a cluster, for its settings. It wraps
// health.ErrNotDurable with each one to change. The fsync settings are checked only
// where CONFIG is allowed, and no setting shows what a failover would lose.
func Check(ctx context.Context, client redis.UniversalClient) error {
	switch c := client.(type) {
	case *redis.Ring:
		return fmt.Errorf("%w: a Redis Ring moves keys to another shard when one is down; use a Client or a ClusterClient", health.ErrNotDurable)
	case *redis.ClusterClient:
		return c.ForEachMaster(ctx, func(ctx context.Context, master *redis.Client) error {
			if err := checkServer(ctx, master); err != nil {
				return fmt.Errorf("master %s: %w", master.Options().Addr, err)
			}
			return nil
		})
	default:
		return checkServer(ctx, client)
	}
}

func checkServer(ctx context.Context, server redis.UniversalClient) error {
	info := redis.NewInfoCmd(ctx, "info")
	if err := server.Process(ctx, info); err != nil {
		return fmt.Errorf("read Redis's INFO: %w", err)
	}
	config, err := server.ConfigGet(ctx, "*appendfsync*").Result()
	if err != nil && !redis.HasErrorPrefix(err, "unknown") && !redis.IsPermissionError(err) {
		return fmt.Errorf("read Redis's CONFIG: %w", err)
	}

	var mend []string
	if info.Item("Persistence", "aof_enabled") != "1" {
		mend = append(mend, `set "appendonly yes"`)
	}
	if policy, seen := config["appendfsync"]; seen && policy != "always" {
		mend = append(mend, fmt.Sprintf(`set "appendfsync always" (it is %s)`, policy))
	}
	if config["no-appendfsync-on-rewrite"] == "yes" {
		mend = append(mend, `set "no-appendfsync-on-rewrite no"`)
	}
	// The volatile policies evict only keys that expire, and Firn's never do.
	if policy := info.Item("Memory", "maxmemory_policy"); policy != "noeviction" && !strings.HasPrefix(policy, "volatile-") {
		mend = append(mend, fmt.Sprintf(`set "maxmemory-policy noeviction" (it is %s)`, policy))
	}
	if info.Item("Replication", "role") == "slave" {
		mend = append(mend, "connect to the master, not to a replica")
	}
	if len(mend) > 0 {
		return fmt.Errorf("%w: in Redis, %s", health.ErrNotDurable, strings.Join(mend, "; "))
	}
	return nil
}
