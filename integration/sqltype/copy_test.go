package sqltype

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"testing"

	"github.com/jinzhu/copier"
	"github.com/xuri/excelize/v2"

	"github.com/firnid/firn/integration/sqltype/keys"
	"github.com/firnid/firn/sqltype"
)

func TestCopierConvertsBetweenKeyTypes(t *testing.T) {
	for _, want := range records() {
		if want.Parent == nil {
			continue
		}
		var same, back record
		var ids recordOf[sqltype.ID]
		var integers recordOf[int64]
		var nullable recordOf[sqltype.NullID]
		check(t, errors.Join(copier.Copy(&same, want), copier.Copy(&ids, want), copier.Copy(&integers, want), copier.Copy(&nullable, want)))
		equal(t, same, want)
		equal(t, ids, filled(want.ID))
		equal(t, integers, filled(int64(want.ID)))
		equal(t, nullable, filled(want.Coupon))
		check(t, copier.Copy(&back, nullable))
		equal(t, back, want)
	}

	var pointers recordOf[*sqltype.ID]
	var back record
	check(t, errors.Join(copier.Copy(&pointers, record{}), copier.Copy(&back, pointers)))
	equal(t, pointers.Coupon, nil)
	equal(t, back, record{})
}

func viaJSON[From, To any]() copier.TypeConverter {
	return copier.TypeConverter{SrcType: *new(From), DstType: *new(To), Fn: func(from any) (any, error) {
		var to To
		text, err := json.Marshal(from)
		if err == nil {
			err = json.Unmarshal(text, &to)
		}
		return to, err
	}}
}

func TestCopierConvertsToStringsWithAConverter(t *testing.T) {
	type reply struct {
		ID, Short, Typed, Owner string
		Parent, Coupon          *string
	}
	options := copier.Option{Converters: []copier.TypeConverter{
		viaJSON[sqltype.ID, string](), viaJSON[string, sqltype.ID](),
		viaJSON[sqltype.Base58ID, string](), viaJSON[string, sqltype.Base58ID](),
		viaJSON[*sqltype.ID, *string](), viaJSON[*string, *sqltype.ID](),
		viaJSON[sqltype.NullID, *string](), viaJSON[*string, sqltype.NullID](),
		viaJSON[keys.ShopID, string](), viaJSON[string, keys.ShopID](),
		viaJSON[keys.UserID, string](), viaJSON[string, keys.UserID](),
	}}
	for _, want := range records() {
		var dto reply
		var back record
		check(t, errors.Join(copier.CopyWithOption(&dto, want, options), copier.CopyWithOption(&back, dto, options)))
		decimal := want.ID.String()
		equal(t, []string{dto.ID, dto.Short, dto.Typed, dto.Owner}, []string{decimal, want.ID.Base58(), decimal, decimal})
		equal(t, back, want)
	}
	if err := copier.CopyWithOption(new(record), reply{ID: "2.13926E+18"}, options); !errors.Is(err, sqltype.ErrInvalid) {
		t.Errorf("a rounded ID gives %v", err)
	}
}

func TestExcelizeKeepsEveryDigit(t *testing.T) {
	const sheet = "Sheet1"
	book := excelize.NewFile()
	for i, r := range records() {
		check(t, book.SetSheetRow(sheet, fmt.Sprint("A", i+1), &[]any{r.ID, r.Short, r.Coupon, r.Typed, r.Owner}))
	}
	var file bytes.Buffer
	check(t, errors.Join(book.Write(&file), book.Close()))
	book, err := excelize.OpenReader(&file)
	check(t, err)
	defer book.Close()
	rows, err := book.GetRows(sheet)
	check(t, err)

	for i, want := range records() {
		got, cells := record{Parent: want.Parent}, rows[i]
		short, err := sqltype.Parse(cells[1])
		got.Short = sqltype.Base58ID(short)
		check(t, errors.Join(err, got.ID.UnmarshalText([]byte(cells[0])), got.Coupon.UnmarshalText([]byte(cells[2])),
			got.Typed.UnmarshalText([]byte(cells[3])), got.Owner.UnmarshalText([]byte(cells[4]))))
		equal(t, got, want)
		cellType, err := book.GetCellType(sheet, fmt.Sprint("A", i+1))
		check(t, err)
		equal(t, cellType, excelize.CellTypeSharedString) // Excel would round a number to 15 digits
	}
}
