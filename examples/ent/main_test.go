package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

func TestPrintsLinkedRowsAndLeavesNoFile(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	t.Chdir(t.TempDir())
	stdout := os.Stdout
	os.Stdout = out
	main()
	os.Stdout = stdout

	printed, _ := os.ReadFile(out.Name())
	var order struct { // The IDs must be strings.
		ID     string
		UserID string `json:"user_id"`
	}
	if err := json.Unmarshal(printed, &order); err != nil || len(order.ID) != 19 || len(order.UserID) != 19 || order.ID <= order.UserID {
		t.Fatalf("printed %s: %v", printed, err)
	}
	if left, err := os.ReadDir("."); err != nil || len(left) > 0 {
		t.Errorf("left behind %v: %v", left, err)
	}
}
