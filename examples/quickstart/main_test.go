package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"testing"
)

func TestPrintsDistinctKeysAsStringsAndLeavesNoFile(t *testing.T) {
	out, err := os.Create(filepath.Join(t.TempDir(), "out.json"))
	if err != nil {
		t.Fatal(err)
	}
	defer out.Close()
	defer func(stdout *os.File) { os.Stdout = stdout }(os.Stdout)
	os.Stdout = out
	t.Chdir(t.TempDir())
	main()

	printed, err := os.ReadFile(out.Name())
	if err != nil {
		t.Fatal(err)
	}
	var got struct {
		ID     string
		Orders []struct {
			ID     string
			UserID string `json:"user_id"`
		}
	}
	if err := json.Unmarshal(printed, &got); err != nil || len(got.Orders) != 2 {
		t.Fatalf("want a user with two orders, got %s (%v)", printed, err)
	}
	seen := map[string]bool{}
	for _, id := range []string{got.ID, got.Orders[0].ID, got.Orders[1].ID} {
		if seen[id] || !regexp.MustCompile(`^\d{19}$`).MatchString(id) {
			t.Errorf("%q is not a new 19-digit key", id)
		}
		seen[id] = true
	}
	if got.Orders[0].UserID != got.ID || got.Orders[1].UserID != got.ID {
		t.Errorf("the orders do not point at the user: %s", printed)
	}
	if left, err := os.ReadDir("."); err != nil || len(left) > 0 {
		t.Errorf("files left behind: %v (%v)", left, err)
	}
}
