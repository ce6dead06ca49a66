package store

import (
	"strings"
	"testing"
)

// These stop at Parse, so that no mistake in it can lead to a connection.
func TestParseRefusesAmbiguousURLsWithoutQuotingThem(t *testing.T) {
	for text, want := range map[string]string{
		"":                                         "not one of",
		"ids.db":                                   "not one of",
		"app:secret@tcp(db:3306)/shop":             "not one of",
		"host=db password=secret":                  "not one of",
		"mysql://app:secret@tcp(db:3306)/shop":     "write mysql://",
		"postgres://app:secret/x@db/shop":          "percent-encode",
		"postgres://app:123/secret@db/shop":        "percent-encode",
		"postgres://app:123?secret@db/shop":        "percent-encode",
		"postgres://app:123#secret@db/shop":        "percent-encode",
		"postgres://app:secret%zz@db/shop":         "percent-encode",
		"postgres://app:secret/shop":               "check its port",
		"postgres://db/shop?password=secret%zz":    "percent-encode",
		"postgres://app:secret@/shop":              "no host",
		"mysql://app:secret@:3306/shop":            "no host",
		"redis://":                                 "no host",
		"zk:///firn":                               "no host",
		"sqlite:":                                  "path of a file",
		"sqlite::memory:":                          "path of a file",
		"sqlite:ids.db  # checked":                 "comment",
		"sqlite:ids.db#checked":                    "comment",
		"\"sqlite:ids.db\" ; checked":              "comment",
		"sqlite:ids.db // checked":                 "comment",
		"sqlite:ids.db;":                           "comment",
		"zk://a:2181/firn -- checked":              "comment",
		"nacos://a:8848?namespace=firn // checked": "comment",
		"sqlite:\"ids.db\"":                        "quotes",
		"sqlite:ids.db\u200b":                      "invisible",
		"sqlite:ids.db\nPORT=80":                   "line break",
		"sqlite:file:ids.db":                       "plain path",
		"sqlite:ids.db?_auth_pass=secret":          "plain path",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("Parse(%q): %v; want an error with %q", text, err, want)
		}
	}
}

func TestParseReadsURLsAsUsersWriteThem(t *testing.T) {
	for text, want := range map[string]string{
		"\"MySQL://app:se@cret@db:3306/shop\"\r\n": "mysql://db:3306/shop",
		"postgresql://db/shop?password=secret":     "postgresql://db/shop",
		"postgres:///shop?host=/run/postgresql":    "postgres:///shop",
		"zk://a:2181,b:2181/firn":                  "zk://a:2181,b:2181/firn",
		"sqlite: ids.db":                           "sqlite:ids.db",
		"sqlite:/home/o'neil/C# notes/ids.db":      "sqlite:/home/o'neil/C# notes/ids.db",
		"sqlite://ids.db":                          "sqlite:ids.db",
		"sqlite:///data/ids.db":                    "sqlite:/data/ids.db",
	} {
		if a, err := Parse(text); err != nil || a.String() != want {
			t.Errorf("Parse(%q) = %v, %v; want %s", text, a, err, want)
		}
	}
}
