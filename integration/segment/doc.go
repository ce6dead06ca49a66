// Package segment tests segment IDs through both ORMs, and on drivers that only tests use.
package segment
