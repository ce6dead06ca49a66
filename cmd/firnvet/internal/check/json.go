package check

import (
	"go/token"
	"go/types"
	"regexp"
	"slices"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var marshalers = []string{"MarshalJSON", "MarshalJSONTo", "MarshalText"}

// jsonNumbers reports an ID that JSON writes or reads as a number.
func (c *checker) jsonNumbers() {
	for _, call := range c.calls {
		for i := range call.Args {
			if param := c.Param(call.CallExpr, i); param.Is(flow.Interface) && isAny(param.Type) {
				c.Mark(param.Node, encoding(call))
			}
		}
	}
	for _, s := range c.structs {
		c.jsonFields(s)
	}
	for _, boxing := range c.Boxings {
		for v := range boxing.From.Contents() {
			if v.Is(flow.Number) {
				pos, label := boxing.Expr.Pos(), types.ExprString(boxing.Expr)
				c.jsonNumber(pos, label, v, written, fact(boxing.To.Node, flow.Encoded))
				c.jsonNumber(pos, label, v, read, fact(boxing.To.Node, flow.Decoded))
			}
		}
	}
}

func isAny(t types.Type) bool {
	iface, ok := t.Underlying().(*types.Interface)
	return ok && iface.Empty()
}

var (
	jsonPackage = regexp.MustCompile(`json|/sonic\b`)
	decodesJSON = regexp.MustCompile(`^((Should|Must)?Bind(Body)?(With)?(JSON)?|BodyParser|(Decode|Read|Parse)(JSON|Json).*)$`)
	formTag     = regexp.MustCompile(`\b(form|query|uri|param|header):`)
	bindsForm   = regexp.MustCompile(`^((Should)?Bind(Query|Uri|Header|QueryParams|PathParams)|QueryParser|ParamsParser)$`)
)

// encoding says what a library does with the interfaces that it is passed. It
// goes by names, which the JSON packages and the web frameworks have in common.
func encoding(call call) flow.Mark {
	name, inJSONPackage := call.fn.Name(), jsonPackage.MatchString(call.path)
	switch {
	case bindsForm.MatchString(name):
		return flow.Bound
	case decodesJSON.MatchString(name), inJSONPackage && (strings.HasPrefix(name, "Unmarshal") || name == "Decode"):
		return flow.Decoded
	case strings.Contains(strings.ToUpper(name), "JSON"), inJSONPackage && (strings.HasPrefix(name, "Marshal") || name == "Encode"):
		return flow.Encoded
	}
	return 0
}

func (c *checker) jsonFields(s *structDecl) {
	if hasMethod(s.typ, marshalers...) {
		return
	}
	// A json tag shows the intent, even where another module does the encoding.
	// Protocol Buffers have the tags, but an encoder of their own.
	tagged := slices.ContainsFunc(s.fields, func(f fieldDecl) bool {
		return f.tag.Get("json") != "" && f.tag.Get("json") != "-" && f.tag.Get("protobuf") == ""
	})
	for _, f := range s.fields {
		if !inJSON(f) || hasMethod(f.Type(), marshalers...) {
			continue
		}
		for v := range f.value.Contents() {
			c.Edge(flow.FieldOf, v.Node, s.node)
			if tagged && v.Is(flow.Interface) {
				c.Mark(v.Node, flow.Encoded)
			}
			if v == f.value && hasStringOption(f) {
				continue
			}
			c.jsonNumber(f.Pos(), f.label, v, written, fact(s.node, flow.Encoded))
			if tagged || !formTag.MatchString(string(f.tag)) { // a web framework's Bind reads forms too
				c.jsonNumber(f.Pos(), f.label, v, read, fact(s.node, flow.Decoded))
			}
			if tagged {
				c.jsonNumber(f.Pos(), f.label, v, written, flow.Fact{}, fact(s.node, flow.Bound))
			}
		}
	}
}

const (
	written = " puts an ID in JSON as a number, which JavaScript rounds above 2^53: "
	read    = " reads an ID from JSON as a number, so it refuses the string that a client sends back: "
)

func (c *checker) jsonNumber(pos token.Pos, label string, v *flow.Value, problem string, when flow.Fact, unless ...flow.Fact) {
	if c.Numbers || !v.Is(flow.Number) || hasMethod(v.Type, marshalers...) {
		return
	}
	remedy := "use sqltype.ID"
	if c.fromEnt(pos) {
		remedy = "declare it with entid.Field and generate again"
	}
	c.Propose(pos, flow.Candidate{
		Category: "json",
		Message:  label + problem + remedy,
		If:       []flow.Fact{fact(v.Node, flow.ID), when},
		Unless:   unless,
		Retype:   v.Node,
	})
}

func inJSON(f fieldDecl) bool { return (f.Exported() || f.Embedded()) && f.tag.Get("json") != "-" }
