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
	err = run(t.Context())
	os.Stdout = stdout
	if err != nil {
		t.Fatal(err)
	}

	printed, _ := os.ReadFile(out.Name())
	var user struct { // The IDs must be strings.
		ID    string
		Edges struct {
			Orders []struct {
				ID     string
				UserID string `json:"user_id"`
			}
		}
	}
	if err := json.Unmarshal(printed, &user); err != nil || len(user.ID) != 19 || len(user.Edges.Orders) != 2 {
		t.Fatalf("printed %s: %v", printed, err)
	}
	last := user.ID
	for _, order := range user.Edges.Orders {
		if len(order.ID) != 19 || order.ID <= last || order.UserID != user.ID {
			t.Errorf("order %+v of user %s follows %s", order, user.ID, last)
		}
		last = order.ID
	}
	if left, err := os.ReadDir("."); err != nil || len(left) > 0 {
		t.Errorf("left behind %v: %v", left, err)
	}
}
