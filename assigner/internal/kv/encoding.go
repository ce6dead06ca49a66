package kv

import (
	"encoding/base32"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/firnid/firn/assigner"
)

// Everything in this file is stored format: what one release writes, the next must read.

func encode(r assigner.Record) (string, error) {
	r.Claimed, r.Renewed = r.Claimed.UTC().Truncate(time.Millisecond), r.Renewed.UTC().Truncate(time.Millisecond)
	text, err := json.Marshal(r)
	if err != nil {
		return "", fmt.Errorf("encode the record of worker %d: %w", r.Worker, err)
	}
	return string(text), nil
}

// decode insists on the fields that decide: an absent Until, taken for zero, would
// grant the worker's ticks a second time.
func decode(namespace string, worker int, text string) (assigner.Record, error) {
	var stored struct {
		assigner.Record
		Worker *int    `json:"worker"`
		Owner  *string `json:"owner"`
		Until  *int64  `json:"until"`
	}
	err := json.Unmarshal([]byte(text), &stored)
	if err != nil || stored.Worker == nil || stored.Owner == nil || stored.Until == nil || *stored.Worker != worker {
		return assigner.Record{}, fmt.Errorf("the record of worker %d in namespace %q is damaged: %.200q; "+
			"delete it one lease after its owner has stopped", worker, namespace, text)
	}
	r := stored.Record
	r.Worker, r.Owner, r.Until = worker, *stored.Owner, *stored.Until
	return r, nil
}

var lowerBase32 = base32.NewEncoding("abcdefghijklmnopqrstuvwxyz234567").WithPadding(base32.NoPadding)

// Escape spells a namespace in at most 206 of the characters a-z, 0-9, "-" and "_",
// so that no path syntax or collation can merge two. A namespace that is already
// so spelled stays readable; any other becomes "_" and its Base32.
func Escape(namespace string) string {
	if strings.Trim(namespace, "abcdefghijklmnopqrstuvwxyz0123456789-_") == "" && !strings.HasPrefix(namespace, "_") {
		return namespace
	}
	return "_" + lowerBase32.EncodeToString([]byte(namespace))
}
