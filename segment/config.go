package segment

import (
	"cmp"
	"errors"
	"log/slog"
	"time"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/sqltype"
)

type config struct {
	sql sqlConfig

	shape     shape // stride is 0 and randomBits -1 until they are stated
	zone      *time.Location
	start     sqltype.ID
	jump      int64 // -1 until it is stated
	step      int64
	uncached  bool
	existing  bool
	onPurpose bool // a deleted counter may be made again
	log       *slog.Logger
}

var unstated = config{shape: shape{randomBits: -1}, jump: -1}

func newConfig(opts []Option) (config, error) {
	c := unstated
	err := arg.Apply(&c, opts)
	return c, err
}

// newStoreConfig is newConfig for a store that has already been made.
func newStoreConfig(opts []Option) (config, error) {
	c, err := newConfig(opts)
	if err == nil && c.sql != (sqlConfig{}) {
		err = errors.New("an option about SQL tables belongs to Open or NewSQLStore")
	}
	return c, err
}

// or fills in what the options left unstated.
func (s shape) or(other shape) shape {
	if s.stride == 0 {
		s.stride, s.remainder = other.stride, other.remainder
	}
	if s.randomBits < 0 {
		s.randomBits = other.randomBits
	}
	if s.digits == 0 {
		s.digits, s.zone = other.digits, other.zone
	}
	return s
}

func (c config) logger() *slog.Logger { return cmp.Or(c.log, slog.Default()) }
