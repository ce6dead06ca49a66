package pasted

import (
	"bufio"
	"errors"
	"io"
)

// ErrTooLong is for a line past MaxLine. The next line can still be read.
var ErrTooLong = errors.New("it is longer than 1 MiB")

// Lines reads lines that end in LF, CRLF or CR.
type Lines struct {
	*bufio.Reader
	afterCR bool
}

// Next returns a line without waiting for a byte past its end, or else io.EOF.
func (r *Lines) Next() (string, error) {
	line := make([]byte, 0, 64)
	for {
		b, err := r.ReadByte()
		if err != nil && (len(line) == 0 || !errors.Is(err, io.EOF)) {
			return "", err
		}
		secondHalf := r.afterCR && b == '\n'
		r.afterCR = b == '\r'
		switch {
		case secondHalf:
		case err == nil && b != '\n' && b != '\r':
			if len(line) <= MaxLine {
				line = append(line, b)
			}
		case len(line) > MaxLine:
			return "", ErrTooLong
		default:
			return string(line), nil
		}
	}
}
