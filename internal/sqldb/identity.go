package sqldb

import (
	"context"
	"fmt"
	"hash/crc32"
	"strings"
)

// An Identity tells a server from one that may lack some of its writes.
type Identity struct {
	// Text changes when a replica is promoted or the table is restored from a dump. It is
	// empty on SQLite and on a PostgreSQL standby. Older releases compare only this, so
	// its form must stay.
	Text string

	origin string
	age    int64
}

// Fields returns where to scan the columns of [DB.Identity].
func (id *Identity) Fields() []any { return []any{&id.Text, &id.origin, &id.age} }

// A Birth says where and when a server's copy of the data began, for servers on which
// [Identity.Text] misses a loss or depends on the node or the account. It is zero elsewhere.
//
// It is stored format. The high 31 bits are a hash of the origin: PostgreSQL's last recovery
// and the table's OIDs, or a cluster's name. The low 32 only rise, or are zero if unknown:
// twice PostgreSQL's timeline, or the second in which the node created the table.
type Birth int64

// Birth returns the server's Birth.
func (id Identity) Birth() Birth {
	if id.origin == "" {
		return 0
	}
	return Birth(crc32.ChecksumIEEE([]byte(id.origin))>>1|1)<<32 | Birth(uint32(id.age))
}

// Compare reports whether the server with birth b has replaced the one whose birth was
// saved, and returns the birth to save. Without both births, textChanged decides.
func (b Birth) Compare(saved Birth, textChanged bool) (replaced bool, save Birth) {
	const apart = 1 // The nodes of a cluster create a table up to a second apart.
	switch {
	case b == 0 && !textChanged:
		return false, saved
	case b == 0 || saved == 0:
		return textChanged, b
	case b>>32 != saved>>32 || uint32(saved) != 0 && b > saved+apart:
		return true, b
	}
	return false, max(b, saved)
}

// Identity returns the columns of an [Identity], for the server that has t. Select them in
// the transaction that writes. An account that may not read the best expression gets one
// that changes more often, so a change must be harmless.
func (db *DB) Identity(ctx context.Context, t Table) (columns string, err error) {
	chosen, candidates := []string{"''", "''", "0"}, db.postgresIdentity
	switch db.Dialect {
	case SQLite:
		return strings.Join(chosen, ", "), nil
	case MySQL:
		candidates = db.mysqlIdentity
	}
	texts, origins, ages := candidates(t)
	err = db.useCatalog(ctx, func(tx Tx) error {
		for field, expressions := range [][]string{texts, origins, ages} {
			for i, expression := range expressions {
				if refusal, err := tx.try(ctx, "SELECT "+expression, new(string)); err != nil {
					return err
				} else if refusal == nil {
					chosen[field] = expression
					break
				} else if field == 0 && i == len(texts)-1 { // Only the text is required.
					return fmt.Errorf("the account may not, and a failover would go unnoticed: %w", refusal)
				}
			}
		}
		return nil
	})
	if err != nil {
		return "", fmt.Errorf("read the server's identity: %w", err)
	}
	return strings.Join(chosen, ", "), nil
}

// postgresIdentity lists the expressions to try for each field, best first.
func (db *DB) postgresIdentity(t Table) (texts, origins, ages []string) {
	table := regclass(t) + "::oid"
	if db.is("CockroachDB") || db.is("-YB-") { // The nodes share one log.
		return []string{"concat('table.', " + table + "::text)"}, nil, nil
	}
	const (
		timeline = "left(pg_walfile_name(pg_current_wal_lsn()), 8)" // pg_control_checkpoint's lags
		started  = "(extract(epoch from pg_postmaster_start_time()) * 1000)::bigint"
		// A dump that is loaded into a new cluster can get the same OIDs.
		cluster  = "(SELECT system_identifier FROM pg_control_system())"
		database = "(SELECT oid FROM pg_database WHERE datname = current_database())"
		// Statistics start again with each recovery, as from a base backup, and survive a clean restart.
		recovered = "(SELECT (extract(epoch from stats_reset) * 1000)::bigint FROM pg_stat_archiver)"
	)
	of := func(server string) string {
		return "CASE WHEN pg_is_in_recovery() THEN '' ELSE concat_ws('.', " + server + ", " + database + ", " + table + ") END"
	}
	return []string{of(timeline + ", " + cluster), of(timeline), of(started)}, []string{of(recovered)},
		[]string{"CASE WHEN pg_is_in_recovery() THEN 0 ELSE 2 * ('x' || " + timeline + ")::bit(32)::bigint END"}
}

func (db *DB) mysqlIdentity(t Table) (texts, origins, ages []string) {
	server, catalog := "@@global.server_uuid", "performance_schema"
	if db.is("MariaDB") {
		server, catalog = "@@global.server_id", "information_schema"
	}
	created, alone := mysqlCreated(t), "CONCAT("+server+")"
	texts, ages = []string{"CONCAT_WS('.', " + server + ", " + created + ")", alone, "CONCAT(@@global.server_id)"}, []string{"COALESCE(FLOOR(" + created + "), 0)"}
	switch {
	case db.galera: // The cluster's replica has no UUID.
		cluster := "(SELECT variable_value FROM " + catalog + ".global_status WHERE variable_name = 'wsrep_cluster_state_uuid')"
		texts = []string{"COALESCE(NULLIF(" + cluster + ", ''), " + alone + ")", alone}
		return texts, texts[:1], ages
	case db.group: // With a single primary, a change of node is a failover.
		return texts, []string{"IF(@@global.group_replication_single_primary_mode, '', @@global.group_replication_group_name)"}, ages
	case db.is("Vitess"): // It routes a query of the catalog apart from one of a table.
		return []string{alone}, nil, nil
	}
	return texts, nil, nil
}
