// Package datatypes stands in for the real one.
package datatypes

type JSON []byte

type JSONType[T any] struct{ Data T }

type Date struct{}
