package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/url"
	"path"
	"strconv"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"
	"github.com/redis/go-redis/v9"
	"github.com/redis/go-redis/v9/logging"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/nacosstore"
	"github.com/firnid/firn/assigner/redisstore"
	"github.com/firnid/firn/assigner/zkstore"
	"github.com/firnid/firn/internal/await"
	rediscounters "github.com/firnid/firn/segment/redisstore"
)

func connectRedis(ctx context.Context, u url.URL, _ Access) (*Store, error) {
	logging.Disable() // It writes straight to standard error, and errors say the same.

	// go-redis refuses the parameters that it does not know.
	query := u.Query()
	prefix := cmp.Or(strings.TrimSpace(query.Get("prefix")), "firn:")
	cluster, err := flag(query, "cluster")
	if err != nil {
		return nil, err
	}
	query.Del("prefix")
	query.Del("cluster")
	u.RawQuery = query.Encode()
	client, err := newRedisClient(u.String(), cluster)
	if err != nil {
		return nil, err
	}

	s := &Store{
		leases: func(context.Context) (assigner.Store, error) {
			return redisstore.New(client, redisstore.WithPrefix(prefix))
		},
		close: func() { client.Close() },
	}
	if s.counters, err = rediscounters.New(client, rediscounters.WithPrefix(prefix)); err == nil {
		_, err = await.Call(ctx, func() (time.Time, error) { return client.Time(ctx).Result() }) // The manual's account may not PING.
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func newRedisClient(address string, cluster bool) (redis.UniversalClient, error) {
	if cluster {
		opts, err := redis.ParseClusterURL(address)
		if err != nil {
			return nil, err
		}
		return redis.NewClusterClient(opts), nil
	}
	opts, err := redis.ParseURL(address)
	if err != nil {
		return nil, err
	}
	return redis.NewClient(opts), nil
}

func connectZooKeeper(ctx context.Context, u url.URL, access Access) (*Store, error) {
	if u.RawQuery != "" || strings.Trim(u.Path, "/") == "" {
		return nil, errors.New("the URL must end with the path of Firn's nodes, as in zk://HOST:PORT/firn")
	}
	conn, _, err := zk.Connect(strings.Split(u.Host, ","), 10*time.Second, zk.WithLogger(log.New(io.Discard, "", 0)))
	if err != nil {
		return nil, err
	}
	var opts []zkstore.Option
	password, login := u.User.Password()
	if login {
		opts = append(opts, zkstore.WithACL(zk.DigestACL(zk.PermAll, u.User.Username(), password)))
	}
	used, err := await.Call(ctx, func() (bool, error) {
		if login {
			if err := conn.AddAuth("digest", []byte(u.User.Username()+":"+password)); err != nil {
				return false, err
			}
		}
		used, _, err := conn.Exists(path.Join(u.Path, "workers"))
		return used, err
	})
	if err != nil {
		conn.Close()
		return nil, err
	}
	leases := func(ctx context.Context) (assigner.Store, error) {
		if access == Read && !used { // New would create the root.
			return nil, nil
		}
		return zkstore.New(ctx, conn, u.Path, opts...)
	}
	return &Store{leases: leases, close: conn.Close}, nil
}

func connectNacos(ctx context.Context, u url.URL, _ Access) (*Store, error) {
	query, err := params(u, "namespace", "tls")
	if err != nil {
		return nil, err
	}
	server := url.URL{Scheme: "http", Host: u.Host, Path: u.Path}
	if secure, err := flag(query, "tls"); err != nil {
		return nil, err
	} else if secure {
		server.Scheme = "https"
	}
	var opts []nacosstore.Option
	if query.Has("namespace") {
		opts = append(opts, nacosstore.WithNamespaceID(query.Get("namespace")))
	}
	if u.User != nil {
		password, _ := u.User.Password()
		opts = append(opts, nacosstore.WithLogin(u.User.Username(), password))
	}
	store, err := nacosstore.New(ctx, server.String(), opts...)
	if err != nil {
		return nil, err
	}
	leases := func(context.Context) (assigner.Store, error) { return store, nil }
	return &Store{leases: leases, close: func() {}}, nil
}

func flag(query url.Values, key string) (bool, error) {
	on, err := strconv.ParseBool(cmp.Or(query.Get(key), "false"))
	if err != nil {
		return false, fmt.Errorf("the parameter %s must be true or false", key)
	}
	return on, nil
}
