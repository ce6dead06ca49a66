package main

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

func TestOrderIsListedApart(t *testing.T) {
	t.Chdir("testdata/checks/counting")
	t.Setenv("GOWORK", "off")
	var want []string
	for _, name := range []string{"ent.go", "order.go"} {
		for i, line := range strings.Split(read(t, name), "\n") {
			if _, table, ok := strings.Cut(line, "// order: "); ok {
				want = append(want, fmt.Sprintf("%s:%d %s", name, i+1, table))
			}
		}
	}
	var got []string
	out := firnvet(t, exitFindings, "-keys", "-numbers", ".")
	for _, match := range regexp.MustCompile(`(?m)^  ((?:ent|order).go:\d+):\d+: (.*?): `).FindAllStringSubmatch(out, -1) {
		got = append(got, match[1]+" "+match[2])
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachTableGetsItsAdvice(t *testing.T) {
	inShop(t)
	write(t, filepath.Join("model", "tables.go"), `package model

import "gorm.io/gorm"

type (
	Alert     struct{ gorm.Model }
	UserGroup struct{ gorm.Model }
	Policy    struct{ gorm.Model }
)

func use(db *gorm.DB, last Alert) {
	db.Order("id DESC").First(&Policy{})
	db.Where("id < ?", last.ID-5000).Delete(&Alert{})
	db.First(&UserGroup{}, 1)
}
`)
	const order = `
These lines rely on the order of keys. Firn keeps that order only to one tick:
  model/tables.go:12:11: policies: ORDER BY id DESC
`
	got := filepath.ToSlash(firnvet(t, exitFindings, "-keys", "-numbers", "./model"))
	want := order + `  model/tables.go:13:11: alerts: id < ?

Tables:
  alerts       fix these lines and keep its keys in order, or leave it on auto-increment: model/tables.go:13
  orders       move it
  policies     move it, and keep its keys in order
  settings     left on auto-increment
  user_groups  fix these lines, or leave it on auto-increment: model/tables.go:14
  users        move it
`
	if !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s\nwant it to end with:\n%s", got, want)
	}

	got = filepath.ToSlash(firnvet(t, 0, "-keys", "-numbers", "-except", " alerts, user_groups,", "./model"))
	want = order + `
Tables:
  alerts       left on auto-increment
  orders       move it
  policies     move it, and keep its keys in order
  settings     left on auto-increment
  user_groups  left on auto-increment
  users        move it
`
	if got != want {
		t.Errorf("with -except, got:\n%s\nwant:\n%s", got, want)
	}

	if out := firnvet(t, exitFailed, "-keys", "-except", "alert", "./model"); !strings.Contains(out, `"alert", but the tables are ["alerts"`) {
		t.Errorf("with a wrong name, got:\n%s", out)
	}
}

// respell changes the case, spacing and quoting of a statement whose words are apart and whose names start with #.
func respell(r *rand.Rand, sql string) string {
	pick := func(from ...string) string { return from[r.IntN(len(from))] }
	var out strings.Builder
	for word := range strings.FieldsSeq(sql) {
		if name, ok := strings.CutPrefix(word, "#"); ok {
			quote := pick("", "`", `"`)
			word = quote + name + quote
		}
		out.WriteString(pick(" ", "  ", "\t", "\r\n", "\n\n", " -- it's id = 2\n", " /* id + 1 */ ") + pick(word, strings.ToUpper(word)))
	}
	return out.String() + pick("", ";", "\n")
}

func TestSQLIsReadInAnySpelling(t *testing.T) {
	inShop(t)
	statements := []struct{ sql, want string }{
		{"delete from #orders where #id < ( select max ( #id ) from #orders ) - 5000", "orders: this SQL calculates"},
		{"select coalesce ( max ( #id ) , 0 ) + 1 from #users", "users: this SQL calculates"},
		{"update #users set #name = 'x' where #id in ( 1 , 2 )", "users: in this SQL, the constant"},
		{"select * from #orders as o where o.id between 1 and 9", "orders: in this SQL, the constant"},
		{"select * from #users order by #name desc , #id limit 1", "users: order by"},
		{"select * from #users where #id > 0 and #id % 2 = 1 and #name = 'id=1'", ""},
	}
	r := rand.New(rand.NewPCG(1, 2))
	lines := []string{"package model"}
	for i := range 50 * len(statements) {
		lines = append(lines, fmt.Sprintf("const _ = %q", respell(r, statements[i%len(statements)].sql)))
	}
	write(t, "model/sql.go", strings.Join(lines, "\n"))
	got := map[string]string{}
	out := firnvet(t, exitFindings, "-keys", "-numbers", "./model")
	for _, match := range regexp.MustCompile(`sql.go:(\d+):\d+: (.*)`).FindAllStringSubmatch(out, -1) {
		got[match[1]] += strings.ToLower(match[2])
	}
	for i, line := range lines[1:] {
		got, want := got[strconv.Itoa(i+2)], strings.ToLower(statements[i%len(statements)].want)
		if !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("%s\ngot %q, want %q", line, got, want)
		}
	}
}
