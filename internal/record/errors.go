package record

import "fmt"

// ReadError reports a record whose metadata cannot be read.
type ReadError struct {
	ID  string
	Err error
}

func (e *ReadError) Error() string { return fmt.Sprintf("restore record %s: %v", e.ID, e.Err) }

func (e *ReadError) Unwrap() error { return e.Err }

// UnsupportedFormatError reports a record that a later release wrote.
type UnsupportedFormatError struct {
	Format int
}

func (e *UnsupportedFormatError) Error() string {
	return fmt.Sprintf("record format is %d, expected at most %d", e.Format, CurrentFormat)
}

// ChecksumError reports a data file that does not match its recorded SHA-256.
type ChecksumError struct {
	Path string
}

func (e *ChecksumError) Error() string { return "checksum mismatch in " + e.Path }
