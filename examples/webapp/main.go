// Webapp serves a JSON API for orders, and a page that shows why their IDs are strings.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"gorm.io/driver/sqlite"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"

	"github.com/firnid/firn/assigner"
	"github.com/firnid/firn/gormid"
)

func main() {
	port := flag.Int("port", 8080, "the loopback port to listen on; 0 picks a free one")
	file := flag.String("db", ":memory:", "the SQLite file that keeps the orders")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *port, *file)
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, port int, file string) (err error) {
	db, err := gorm.Open(sqlite.Open(file), &gorm.Config{Logger: logger.Discard})
	if err != nil {
		return fmt.Errorf("open %s: %w", file, err)
	}
	sqlDB, err := db.DB()
	if err != nil {
		return err
	}
	defer sqlDB.Close()
	sqlDB.SetMaxOpenConns(1) // SQLite has one writer, and each connection its own ":memory:"

	ids, err := assigner.Open(ctx, sqlDB)
	if err != nil {
		return err
	}
	// This runs after the last request, and while the database is still open.
	defer func() { err = errors.Join(err, ids.Close()) }()

	if err := errors.Join(db.Use(gormid.New(ids)), db.AutoMigrate(&order{})); err != nil {
		return err
	}
	return serve(ctx, port, routes(db))
}

// serve answers requests until ctx ends, then lets those in progress finish.
func serve(ctx context.Context, port int, handler http.Handler) error {
	listener, err := net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))
	if err != nil {
		return fmt.Errorf("%w; choose another -port", err)
	}
	fmt.Printf("http://%s\n", listener.Addr())

	server := &http.Server{Handler: handler, ReadTimeout: 10 * time.Second, WriteTimeout: 10 * time.Second}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
		return server.Shutdown(context.WithoutCancel(ctx)) // the timeouts bound it
	}
}
