package check

import (
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var stringOption = regexp.MustCompile(`\bjson:\\?"[^"]*(,string)[,"\\]`)

// stringTags reports the json tag's string option on an ID, and removes it from
// a field that becomes one.
func (c *checker) stringTags() {
	for _, s := range c.structs {
		for _, f := range s.fields {
			if !hasStringOption(f) {
				continue
			}
			tag := f.syntax.Tag
			at := stringOption.FindStringSubmatchIndex(tag.Value)
			if at == nil {
				continue
			}
			remove := c.Edit(tag.Pos()+token.Pos(at[2]), tag.Pos()+token.Pos(at[3]), "")
			if isIDType(flow.Deref(f.Type())) {
				c.Propose(f.Pos(), flow.Candidate{
					Category: "stringtag",
					Message:  f.label + ` is a string in JSON already, and with ",string" jsoniter writes invalid JSON for it: remove ",string"`,
				}, remove)
			} else if f.value.Is(flow.Number) {
				c.Retype(f.value.Node, remove)
			}
		}
	}
}

func hasStringOption(f fieldDecl) bool {
	return slices.Contains(strings.Split(f.tag.Get("json"), ",")[1:], "string")
}
