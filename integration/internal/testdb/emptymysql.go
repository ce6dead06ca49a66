package testdb

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const redoLog = "--innodb-redo-log-capacity=32M"

// emptyMySQL returns a new data folder for servers to copy. Making one takes longer than most
// packages' tests, so it is kept in the user's cache, one for each build of mysqld.
func emptyMySQL(mysqld string) (string, error) {
	version, err := exec.Command(mysqld, "--version").Output()
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	cache = filepath.Join(cache, "firn-tests")
	empty := filepath.Join(cache, fmt.Sprintf("mysql-%.8x", sha256.Sum256(version)))
	if _, err := os.Stat(empty); err == nil {
		return empty, nil
	}

	if err := os.MkdirAll(cache, 0o700); err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(cache, "new-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	initialize := exec.Command(mysqld, "--no-defaults", "--datadir="+dir, redoLog, "--initialize-insecure")
	if out, err := initialize.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", mysqld, err, out)
	}
	if err := os.Remove(filepath.Join(dir, "auto.cnf")); err != nil { // Each server makes its own UUID.
		return "", err
	}
	if err := os.Rename(dir, empty); err != nil && !os.IsExist(err) { // Another test may have been first.
		return "", err
	}
	return empty, nil
}
