// Package segment tests segment IDs under crashes, through both ORMs, and on
// drivers that only tests use.
package segment
