package main

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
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
