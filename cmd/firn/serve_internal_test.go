package main

import (
	"net"
	"testing"
)

// The other tests run the binary; this one would have to listen beyond loopback.
func TestOpenLeafOpensNothingElseBeyondLoopback(t *testing.T) {
	t.Setenv("FIRN_TOKEN", "")
	v := server{settings: new(settings)}
	v.cfg.OpenLeaf = true
	if tokens, err := v.tokens(&net.TCPAddr{IP: net.IPv4zero}); err != nil || tokens == nil {
		t.Errorf("got %v, %v; want tokens that admit nobody", tokens, err)
	}
}
