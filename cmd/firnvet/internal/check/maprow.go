package check

import (
	"regexp"

	"github.com/firnid/firn/cmd/firnvet/internal/flow"
)

var selectsID = regexp.MustCompile(`(?i)(^|[\s,.])\*|(\b|_)id\b`)

// mapRows reports rows that GORM reads into maps, where an ID is an int64, and
// that then go to JSON.
func (c *checker) mapRows() {
	for _, call := range c.calls {
		if !call.is(flow.GORMPath, "Find", "Scan", "First", "Take", "Last") || len(call.Args) == 0 {
			continue
		}
		row := c.Expr(call.Args[0])
		if row.Is(flow.List) {
			row = row.Part(0)
		}
		if !row.Is(flow.Map) || !row.Part(1).Is(flow.Interface) {
			continue
		}
		values, keysAreIDs := row.Part(1).Node, fact(c.columnNode("", "id"), flow.ID)
		// The plugin gives the columns of a model their fields' types, but Scan does not call it.
		if q := c.queries[call.CallExpr]; q.named && q.row != nil && call.fn.Name() != "Scan" && chainOf(call).argument("Joins") == nil {
			key := modelOf(q.row).key()
			if key == nil || !isPlainInteger(key.Type()) {
				continue
			}
			keysAreIDs = fact(c.columnValue(key).Node, flow.ID)
		}
		list := chainOf(call).argument("Select", "Raw")
		if list != nil {
			// A list that is built at run time may have any column.
			if sql, known := c.text(list); known && !selectsID.MatchString(fromClause.Split(sql, 2)[0]) {
				continue
			}
		}
		c.markIf(keysAreIDs, values, flow.IDText)
		if !c.Numbers {
			c.report(call.Args[0], "json", "a row that GORM reads into a map"+written+"read it into a struct with sqltype.ID fields",
				keysAreIDs, fact(values, flow.Encoded))
		}
	}
}

var fromClause = regexp.MustCompile(`(?i)\sfrom\s`)
