// Package datatypes stands in for the real one.
package datatypes

type JSON []byte

func (*JSON) Scan(any) error { return nil }

type JSONType[T any] struct{ data T }

func (*JSONType[T]) Scan(any) error { return nil }

type Expression struct{}

func JSONQuery(column string) *Expression      { return nil }
func JSONArrayQuery(column string) *Expression { return nil }

func (e *Expression) Equals(any, ...string) *Expression   { return e }
func (e *Expression) Contains(any, ...string) *Expression { return e }
func (e *Expression) In(any, ...string) *Expression       { return e }
