package segment

import (
	"errors"
	"log/slog"

	"github.com/firnid/firn/internal/arg"
	"github.com/firnid/firn/sqltype"
)

type config struct {
	sql sqlConfig

	shape    shape // stride is 0 and randomBits -1 until they are stated
	start    sqltype.ID
	step     int64
	uncached bool
	existing bool
	log      *slog.Logger
}

var unstated = config{shape: shape{randomBits: -1}}

func newConfig(opts []Option) (config, error) {
	c := unstated
	if err := arg.Apply(&c, opts); err != nil {
		return c, err
	}
	return c, nil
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
	return s
}

// floor is the highest number whose IDs can be below the start.
func (c config) floor(s shape) int64 {
	return int64(max(c.start, 1)-1) >> s.randomBits
}
