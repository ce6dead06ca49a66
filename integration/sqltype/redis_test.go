package sqltype

import (
	"testing"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/integration/internal/testdb"
	"github.com/firnid/firn/sqltype"
)

func TestRedisRoundTripsIDs(t *testing.T) {
	ctx, client := t.Context(), redis.NewClient(&redis.Options{Addr: testdb.StartRedis(t).Addr})
	defer client.Close()

	for _, want := range records() {
		key := want.ID.String()
		var got record
		check(t, client.HSet(ctx, key, want).Err())
		check(t, client.HGetAll(ctx, key).Scan(&got))
		equal(t, got, want)

		got = record{Parent: want.Parent, Typed: want.Typed, Owner: want.Owner}
		check(t, client.Set(ctx, "id", want.ID, 0).Err())
		check(t, client.Get(ctx, "id").Scan(&got.ID))
		check(t, client.HGet(ctx, key, "short").Scan(&got.Short))
		check(t, client.HGet(ctx, key, "coupon").Scan(&got.Coupon))
		equal(t, got, want)
		equal(t, client.Get(ctx, "id").Val(), key) // other languages can read it

		check(t, client.RPush(ctx, "list", want.ID).Err())
	}
	var list []sqltype.ID
	check(t, client.LRange(ctx, "list", 0, -1).ScanSlice(&list))
	equal(t, list, extremes)
}
