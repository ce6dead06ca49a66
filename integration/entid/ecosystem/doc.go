// Package ecosystem tests Firn's keys with entoas and entproto.
package ecosystem
