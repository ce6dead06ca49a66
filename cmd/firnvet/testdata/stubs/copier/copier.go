// Package copier stands in for the real one.
package copier

type Option struct {
	DeepCopy   bool
	Converters []any
}

func Copy(to, from any) error                       { return nil }
func CopyWithOption(to, from any, opt Option) error { return nil }
