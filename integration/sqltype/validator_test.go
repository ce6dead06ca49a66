package sqltype

import (
	"errors"
	"fmt"
	"testing"

	"github.com/gin-gonic/gin/binding"
	"github.com/go-playground/validator/v10"

	"github.com/firnid/firn/integration/sqltype/keys"
	"github.com/firnid/firn/sqltype"
)

// failedRules binds value to a K under each rule, as gin does, and names the rules that refuse it.
func failedRules[K any](t *testing.T, value string) (rules []string) {
	t.Helper()
	var input struct {
		Required K   `binding:"required"`
		Positive K   `binding:"gt=0"`
		Optional K   `binding:"omitempty,gt=0"`
		Each     []K `binding:"dive,required"`
		Free     K
	}
	body := fmt.Sprintf(`{"Required":%s,"Positive":%[1]s,"Optional":%[1]s,"Each":[%[1]s],"Free":%[1]s}`, value)
	var failures validator.ValidationErrors
	if err := binding.JSON.BindBody([]byte(body), &input); !errors.As(err, &failures) {
		check(t, err)
	}
	for _, failure := range failures {
		rules = append(rules, failure.Field())
	}
	return rules
}

func TestValidatorChecksEveryKeyType(t *testing.T) {
	type (
		linkID  struct{ sqltype.Base58ID }
		typedID struct{ keys.ShopID }
	)
	decimal := func(id sqltype.ID) string { return `"` + id.String() + `"` }
	base58 := func(id sqltype.ID) string { return `"` + id.Base58() + `"` }
	for name, c := range map[string]struct {
		failed func(*testing.T, string) []string
		text   func(sqltype.ID) string
	}{
		"ID":              {failedRules[sqltype.ID], decimal},
		"pointer":         {failedRules[*sqltype.ID], decimal},
		"NullID":          {failedRules[sqltype.NullID], decimal},
		"Of":              {failedRules[keys.ShopID], decimal},
		"Base58ID":        {failedRules[sqltype.Base58ID], base58},
		"struct":          {failedRules[keys.UserID], decimal},
		"struct pointer":  {failedRules[*keys.UserID], decimal},
		"struct of Of":    {failedRules[typedID], decimal},
		"struct Base58ID": {failedRules[linkID], base58},
	} {
		t.Run(name, func(t *testing.T) {
			equal(t, c.failed(t, "null"), []string{"Required", "Positive", "Each[0]"})
			equal(t, c.failed(t, c.text(-1)), []string{"Positive", "Optional"})
			equal(t, c.failed(t, c.text(sample)), nil)
		})
	}
	// A NullID that is present is checked as a pointer is.
	equal(t, failedRules[sqltype.NullID](t, `"0"`), failedRules[*int64](t, "0"))
}
