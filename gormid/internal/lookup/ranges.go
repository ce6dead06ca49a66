package lookup

import (
	"database/sql"
	"slices"

	"gorm.io/gorm/clause"

	"github.com/firnid/firn/sqltype"
)

// maxRanges leaves scattered keys to a join, since MySQL may scan the table for many ranges.
const maxRanges = 16

// findInserted finds the rows that MySQL stored with their new keys, and marks the other
// rows that have one as skipped. A batch's keys are mostly consecutive, and reading a
// range of them takes a tenth of a join's time.
func (u *Upsert) findInserted(found [][]Key, rows []Row) error {
	if !u.MySQL || !u.FillsKey || len(u.Schema.PrimaryFields) != 1 || !u.isIntegerKey(u.Filled[0]) {
		return nil
	}
	sent := u.sent()
	column := sent.index(u.Filled[0])
	keyOf := func(r Row) sqltype.ID { return KeyOf(sent.at(r.Index, column)).ID }
	var ids []sqltype.ID
	for _, r := range rows {
		if r.mayHaveNewKey() {
			ids = append(ids, keyOf(r))
		}
	}
	ranges := rangesOf(ids)
	if len(ranges) == 0 || len(ranges) > maxRanges {
		return nil
	}

	q, key := u.newQuery(), clause.Column{Name: u.Filled[0]}
	q.write("SELECT ", u.Filled, " FROM ", q.table, " WHERE 1 = 0")
	for _, r := range ranges {
		q.write(clause.Expr{SQL: " OR ? BETWEEN ? AND ?", Vars: []any{key, int64(r.first), int64(r.last)}})
	}
	stored := make(map[sqltype.ID][]Key, len(ids))
	keys, dest := u.scanTargets()
	err := q.each(func(rows *sql.Rows) error {
		err := rows.Scan(dest...)
		stored[keys[0].ID] = slices.Clone(keys)
		return err
	})
	for i, r := range rows {
		if r.mayHaveNewKey() {
			found[r.Index] = stored[keyOf(r)]
			rows[i].Skipped = found[r.Index] == nil
		}
	}
	return err
}

type idRange struct{ first, last sqltype.ID }

// rangesOf sorts ids, and returns the fewest ranges that hold them and no other.
func rangesOf(ids []sqltype.ID) (ranges []idRange) {
	slices.Sort(ids)
	for _, id := range ids {
		if n := len(ranges); n > 0 && id-1 <= ranges[n-1].last {
			ranges[n-1].last = id
		} else {
			ranges = append(ranges, idRange{id, id})
		}
	}
	return ranges
}
