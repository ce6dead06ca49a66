// Package sqljson stands in for the real one.
package sqljson

func ValueContains(column string, arg any) {}
func ValueEQ(column string, arg any)       {}
func ValueIn(column string, args []any)    {}
