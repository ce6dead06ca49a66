package check

import (
	"regexp"
	"slices"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

// requestReaders lists, by package, the functions that return what a client sent.
var requestReaders = map[string][]string{
	"net/http":                 {"PathValue", "FormValue", "PostFormValue", "Get"},
	"net/url":                  {"Get"},
	"github.com/gin-gonic/gin": {"Param", "ByName", "Query", "DefaultQuery", "GetQuery", "QueryArray", "PostForm", "DefaultPostForm", "GetPostForm", "GetHeader"},
	"github.com/labstack/echo": {"Param", "QueryParam", "FormValue"},
	"github.com/gofiber/fiber": {"Params", "Query", "FormValue"},
	"github.com/go-chi/chi":    {"URLParam"},
	"github.com/gorilla/mux":   {"Vars"},
}

var majorVersion = regexp.MustCompile(`/v\d+$`)

// requests marks the strings that come from a client.
func (c *checker) requests() {
	for _, call := range c.calls {
		name, result := call.fn.Name(), c.Expr(call.CallExpr)
		switch {
		case slices.Contains(requestReaders[majorVersion.ReplaceAllString(call.path, "")], name):
			c.MarkAll(result, flow.Request)
		case call.path == "strings" && (strings.HasPrefix(name, "Trim") || strings.HasPrefix(name, "Split")):
			for part := range result.Contents() {
				c.Edge(flow.Feeds, nodeOf(c.Expr(call.Args[0])), part.Node)
			}
		}
	}
	for _, s := range c.structs {
		for _, f := range s.fields {
			if f.value.Is(flow.Text) && inJSON(f) {
				c.markIf(fact(s.node, flow.Decoded), f.value.Node, flow.Request)
				c.markIf(fact(s.node, flow.Bound), f.value.Node, flow.Request)
			}
		}
	}
}
