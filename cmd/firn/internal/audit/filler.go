package audit

import (
	"regexp"
	"strings"
)

// A filler is where a column's value comes from when an INSERT leaves it out.
type filler int

const (
	nobody         filler = iota
	largestPlusOne        // AUTO_INCREMENT, or SQLite's rowid
	sequence              // takes no notice of the keys that are stored
	expression            // any other default
	fixedDefault          // an expression in SQLite, which cannot drop one
	otherColumns          // a generated column
)

var (
	// A constant makes no keys, and Firn's own function makes none that collide.
	harmlessDefault = regexp.MustCompile(`(?i)^\(?(|NULL|-?[\d.]+|'[^']*')\)?(::.*)?$|\bfirn_next_id\(`)
	sequenceDefault = regexp.MustCompile(`^\(?nextval\([^()]*\)\)?(::.*)?$`)
)

// fillerOf classifies a column's default.
func fillerOf(columnDefault string) filler {
	switch {
	case harmlessDefault.MatchString(columnDefault):
		return nobody
	case sequenceDefault.MatchString(columnDefault):
		return sequence
	}
	return expression
}

var (
	sqlComment = regexp.MustCompile(`--.*|(?s:/\*.*?\*/)`)

	// An = is a comparison unless it begins a statement or an item of SET.
	assignment = regexp.MustCompile("(?i)(?:^|[;,]|\\b(?:BEGIN|THEN|ELSE|LOOP|SET))\\s*NEW\\.[\"`]?(\\w+)[\"`]?\\s*:?=|\\bINTO\\s+(?:STRICT\\s+)?NEW\\.[\"`]?(\\w+)")
)

// addTrigger notes the columns that a trigger sets before a row is inserted in t.
func (c *catalog) addTrigger(t table, name, body string) {
	for _, match := range assignment.FindAllStringSubmatch(sqlComment.ReplaceAllString(body, " "), -1) {
		for _, col := range c.of(t) {
			if strings.EqualFold(col.name, match[1]+match[2]) {
				col.trigger = name
			}
		}
	}
}
