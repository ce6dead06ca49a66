// Sharded runs several processes that write to two databases and lease their workers
// from one table. It then merges the databases, and prints how the rows were spread.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/snowflake"
	"github.com/firnid/firn/sqltype"
)

const (
	processes = 4
	rowsEach  = 500

	// dirVariable makes a process a writer, and tells it where the databases are.
	dirVariable = "SHARDED_DIR"
)

type order struct {
	ID sqltype.ID
}

func main() {
	run := lead
	if os.Getenv(dirVariable) != "" {
		run = write
	}
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

// write is one process of the application.
func write(ctx context.Context) error {
	shards, closeAll, err := open(os.Getenv(dirVariable))
	if err != nil {
		return err
	}
	defer closeAll()

	// Every process leases from the same database, whichever shard its rows go to.
	leases, err := shards[0].DB()
	if err != nil {
		return err
	}
	ids, err := assigner.Open(ctx, leases)
	if err != nil {
		return err
	}
	defer ids.Close()

	for range rowsEach {
		id, err := ids.Next(ctx) // The key comes first, because it chooses the shard.
		if err != nil {
			return err
		}
		if err := shards[int(id%sqltype.ID(len(shards)))].Create(&order{ID: id}).Error; err != nil {
			return err
		}
	}
	return nil
}

// lead makes the shards, runs the writers and merges what they wrote.
func lead(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "firn-sharded")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	shards, closeAll, err := open(dir)
	if err != nil {
		return err
	}
	defer closeAll()
	for _, shard := range shards {
		if err := shard.AutoMigrate(&order{}); err != nil {
			return err
		}
	}
	if err := runWriters(ctx, dir); err != nil {
		return err
	}
	return merge(shards)
}

func runWriters(ctx context.Context, dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	results := make(chan error)
	for range processes {
		cmd := exec.CommandContext(ctx, self)
		cmd.Env, cmd.Stderr = append(os.Environ(), dirVariable+"="+dir), os.Stderr
		go func() { results <- cmd.Run() }()
	}
	for range processes {
		err = errors.Join(err, <-results)
	}
	return err
}

// merge copies the second shard into the first, whose primary key would refuse a clash.
func merge(shards [2]*gorm.DB) error {
	var rows []order
	for i, shard := range shards {
		if err := shard.Find(&rows).Error; err != nil {
			return err
		}
		fmt.Printf("shard %d: %d rows\n", i, len(rows))
	}
	if err := errors.Join(shards[0].Create(rows).Error, shards[0].Find(&rows).Error); err != nil {
		return err
	}
	workers := map[int]bool{}
	for _, row := range rows {
		workers[snowflake.Twitter().Decode(row.ID).Worker] = true
	}
	fmt.Printf("merged: %d rows from %d workers\n", len(rows), len(workers))
	return nil
}

// open connects to the shards. SQLite files stand in for two servers.
func open(dir string) (shards [2]*gorm.DB, closeAll func(), err error) {
	closeAll = func() {
		for _, shard := range shards {
			if pool, err := shard.DB(); err == nil {
				pool.Close()
			}
		}
	}
	for i := range shards {
		file := filepath.Join(dir, fmt.Sprintf("shard%d.db", i))
		shards[i], err = gorm.Open(sqlite.Open(file+"?_journal=WAL&_busy_timeout=60000"), &gorm.Config{Logger: logger.Discard})
		if err != nil {
			break
		}
	}
	return shards, closeAll, err
}
