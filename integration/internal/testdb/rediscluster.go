package testdb

import (
	"context"
	"fmt"
	"net"
	"testing"
	"time"
)

// StartRedisCluster runs a cluster of two masters for one test, each started as
// by [StartRedis], and waits until both serve.
func StartRedisCluster(tb testing.TB) [2]*Process {
	tb.Helper()
	ctx, cancel := context.WithTimeout(tb.Context(), time.Minute)
	defer cancel()
	await := func(p *Process, want, request string) {
		for {
			reply, err := ask(ctx, p.Addr, request+"\r\n")
			if err != nil {
				tb.Fatalf("%s: %v", request, err)
			}
			if reply == want {
				return
			}
			time.Sleep(50 * time.Millisecond)
		}
	}

	const half = 8192 // of the slots
	var masters [2]*Process
	var bus string
	for i := range masters {
		addr, err := FreeAddr()
		check(tb, err)
		_, bus, _ = net.SplitHostPort(addr)
		masters[i] = StartRedis(tb, "--cluster-enabled", "yes", "--cluster-port", bus)
		await(masters[i], "+OK", fmt.Sprintf("CLUSTER ADDSLOTSRANGE %d %d", i*half, (i+1)*half-1))
	}
	await(masters[0], "+OK", "CLUSTER MEET 127.0.0.1 "+masters[1].port+" "+bus)
	await(masters[0], ":0", "EXISTS b") // slot 3300
	await(masters[1], ":0", "EXISTS a") // slot 15495
	return masters
}
