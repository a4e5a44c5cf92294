package git

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// Folding says which differences between a name on disk and a name in the index are
// insignificant. The zero value compares bytes.
type Folding struct {
	IgnoresCase       bool
	NormalizesUnicode bool
}

// GetFolding returns the folding that core.ignoreCase and core.precomposeUnicode select.
func (c Config) GetFolding() Folding {
	return Folding{IgnoresCase: c.IsTrue("core.ignoreCase", false), NormalizesUnicode: c.IsTrue("core.precomposeUnicode", false)}
}

// Fold returns a key that is equal for equivalent paths.
func (f Folding) Fold(path string) string {
	isASCII := !strings.ContainsFunc(path, func(r rune) bool { return r >= utf8.RuneSelf })
	switch {
	case f.IgnoresCase && isASCII:
		return strings.ToLower(path)
	case f.IgnoresCase && f.NormalizesUnicode:
		return norm.NFC.String(cases.Fold().String(norm.NFD.String(path)))
	case f.IgnoresCase:
		return cases.Fold().String(path)
	case f.NormalizesUnicode:
		return norm.NFC.String(path)
	}
	return path
}
