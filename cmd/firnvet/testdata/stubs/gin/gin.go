// Package gin stands in for the real one.
package gin

type H map[string]any

type Context struct{}

func (*Context) Param(string) string       { return "" }
func (*Context) Query(string) string       { return "" }
func (*Context) Bind(any) error            { return nil }
func (*Context) ShouldBindJSON(any) error  { return nil }
func (*Context) ShouldBindQuery(any) error { return nil }
func (*Context) JSON(int, any)             {}
func (*Context) HTML(int, string, any)     {}
func (*Context) Set(string, any)           {}
func (*Context) MustGet(string) any        { return nil }
