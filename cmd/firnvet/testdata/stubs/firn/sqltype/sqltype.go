// Package sqltype stands in for the real one.
package sqltype

type (
	ID        int64
	Base58ID  int64
	Of[T any] int64
	NullID    struct {
		ID    ID
		Valid bool
	}
)

func Parse(string) (ID, error) { return 0, nil }

func (ID) String() string                     { return "" }
func (ID) MarshalText() ([]byte, error)       { return nil, nil }
func (Base58ID) MarshalText() ([]byte, error) { return nil, nil }
func (Of[T]) MarshalText() ([]byte, error)    { return nil, nil }
func (NullID) MarshalText() ([]byte, error)   { return nil, nil }
func (*NullID) Scan(any) error                { return nil }
