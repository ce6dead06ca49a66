// Package entecosystem tests Firn's keys with entoas and entproto.
package entecosystem
