//go:build go1.25

package storetest_test

import (
	"testing"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/assigner/storetest"
)

// This is the manual's example.
func TestMyStore(t *testing.T) {
	storetest.Run(t, connectMyStore) // each call returns a new connection to the same data
}

func connectMyStore(*testing.T) assigner.Store { return storetest.Sound }
