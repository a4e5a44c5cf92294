// Package textfile reads small user-edited files, normalizing their encoding
// and line endings.
package textfile

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/tailscale/hujson"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the largest file that is read, far above any real one.
const MaxBytes = 16 << 20

var newlineNormalizer = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read returns the file as UTF-8, honouring a byte order mark, with lines that
// end in a line feed. A byte that cannot be decoded becomes U+FFFD.
func Read(path string) ([]byte, error) {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a FIFO must not block
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return ReadFrom(path, file)
}

// ReadFrom is Read for a stream. name identifies it in errors.
func ReadFrom(name string, r io.Reader) ([]byte, error) {
	raw, err := io.ReadAll(io.LimitReader(r, MaxBytes+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > MaxBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, MaxBytes>>20)
	}
	text, _, err := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), raw)
	return []byte(newlineNormalizer.Replace(string(text))), err
}

// ReadJSON decodes the file into value. Comments and trailing commas are
// allowed, and a blank file leaves value as it is.
func ReadJSON(path string, value any) error {
	text, err := Read(path)
	if err != nil {
		return err
	}
	return DecodeJSON(path, text, value)
}

// DecodeJSON is ReadJSON for text that has been read already.
func DecodeJSON(name string, text []byte, value any) error {
	// Only a blank text can be followed by a value; the newline ends a last comment.
	text = append(bytes.Clone(text), '\n')
	if _, err := hujson.Parse(append(text, "null"...)); err == nil {
		return nil
	}
	standard, err := hujson.Standardize(text)
	if err == nil {
		err = json.Unmarshal(standard, value)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

// ReadPlainJSON is ReadJSON for a file that a program wrote, where anything but
// standard JSON, even an empty file, means that it is corrupt or being written.
func ReadPlainJSON(path string, value any) error {
	text, err := Read(path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(text, value); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
