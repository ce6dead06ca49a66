// Package other is any module that firnvet knows nothing about.
package other

type Message struct{ ID int32 }

type Owned interface{ Owner() uint }

func Notify(uint)         {}
func NotifyAll([]uint)    {}
func Check(Owned)         {}
func Equal(a, b any) bool { return false }
