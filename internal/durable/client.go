package durable

import (
	"context"
	"fmt"
	"reflect"

	"github.com/redis/go-redis/v9"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/internal/health"
)

// CheckClient refuses a nil client, which would panic on a goroutine that the user
// cannot see, and one that moves a key between servers that do not replicate. Each
// of those keeps its own records and identity, so a move would go unnoticed.
func CheckClient(client redis.UniversalClient) error {
	if err := arg.NotNil("the client", client); err != nil {
		return err
	}
	const maxWrappers = 8
	if name := findSharding(reflect.ValueOf(client), maxWrappers); name != "" {
		return fmt.Errorf("%w: a Redis %s moves keys to another server when one is down; use a Client or a ClusterClient", health.ErrNotDurable, name)
	}
	return nil
}

var processor = reflect.TypeFor[interface {
	Process(context.Context, redis.Cmder) error
}]()

// findSharding looks through a client and the clients in its exported fields. It goes by the
// type's name, because older versions of go-redis have no MultiDBClient.
func findSharding(v reflect.Value, depth int) string {
	for v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.Kind() != reflect.Struct || depth == 0 {
		return ""
	}
	t := v.Type()
	if t.PkgPath() == reflect.TypeFor[redis.Ring]().PkgPath() && (t.Name() == "Ring" || t.Name() == "MultiDBClient") {
		return t.Name()
	}
	for i := range v.NumField() {
		if field := v.Field(i); t.Field(i).IsExported() && field.Type().Implements(processor) {
			if name := findSharding(field, depth-1); name != "" {
				return name
			}
		}
	}
	return ""
}
