package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/firnid/firn/internal/sqldb"
)

// serverVariable leaves out other clients' options, such as serverTimezone and ssl-ca.
var serverVariable = regexp.MustCompile(`^([a-z_0-9]+|[A-Z_0-9]+)$`)

func connectMySQL(ctx context.Context, u url.URL, _ Access) (*Store, error) {
	query, err := mysqlParams(u.Query())
	if err != nil {
		return nil, err
	}
	// The driver reads only the parameters: its DSN cannot spell every account.
	cfg, err := mysql.ParseDSN("/?" + query.Encode())
	if err != nil {
		return nil, err
	}
	// The driver takes any parameter that it does not know for a server variable.
	for _, key := range slices.Sorted(maps.Keys(cfg.Params)) {
		if !serverVariable.MatchString(key) {
			return nil, fmt.Errorf("the parameter %q is neither one of go-sql-driver/mysql's nor a server variable; remove it", key)
		}
	}
	// It would otherwise check a certificate against its default address.
	cfg.TLS = nil
	cfg.Addr, cfg.DBName, cfg.Logger = u.Host, strings.Trim(u.Path, "/"), &mysql.NopLogger{}
	cfg.User = u.User.Username()
	cfg.Passwd, _ = u.User.Password()
	if cfg.DBName == "" {
		return nil, errors.New("the URL names no database")
	}
	connector, err := mysql.NewConnector(cfg)
	if err != nil {
		return nil, err
	}
	return connectSQL(ctx, sql.OpenDB(connector), sqldb.MySQL)
}

// mysqlParams turns ssl-mode, which hosting services put in their URLs, into the driver's tls.
func mysqlParams(query url.Values) (url.Values, error) {
	modes := map[string]string{
		"DISABLED": "false", "PREFERRED": "preferred", "REQUIRED": "skip-verify", "VERIFY_CA": "true", "VERIFY_IDENTITY": "true",
	}
	for _, key := range []string{"ssl-mode", "ssl_mode", "sslMode", "sslmode"} {
		if !query.Has(key) {
			continue
		}
		tls, known := modes[strings.ToUpper(query.Get(key))]
		if !known || query.Has("tls") {
			return nil, fmt.Errorf("%s takes one of %q, and cannot go with tls", key, slices.Sorted(maps.Keys(modes)))
		}
		query.Del(key)
		query.Set("tls", tls)
	}
	return query, nil
}
