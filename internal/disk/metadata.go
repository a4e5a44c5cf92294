package disk

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// CopyMetadataFrom gives the file the owner, mode, flags and extended attributes
// of original, and removes any other extended attributes.
func (h Handle) CopyMetadataFrom(original Handle) error {
	originalInfo, err := original.Stat()
	if err != nil {
		return err
	}
	// Setting an attribute needs write permission, whatever the final mode is.
	chmodErr := unix.Fchmod(int(h), 0o600)
	chownErr := unix.Fchown(int(h), int(originalInfo.UID), int(originalInfo.GID))
	if err := errors.Join(chmodErr, chownErr); err != nil {
		return err
	}
	expectedAttributes, err := original.ReadAttributes()
	if err != nil {
		return err
	}
	currentAttributes, err := h.ReadAttributes()
	if err != nil {
		return err
	}
	namesToRemove, namesToSet := diffAttributes(currentAttributes, expectedAttributes)
	for _, name := range namesToRemove {
		if err := unix.Fremovexattr(int(h), name); err != nil {
			return err
		}
	}
	for _, name := range namesToSet {
		if err := h.SetAttribute(name, expectedAttributes[name]); err != nil {
			return err
		}
	}
	return errors.Join(unix.Fchmod(int(h), originalInfo.Perm()), copyFileFlags(h, original))
}

// isProtectedAttribute reports whether macOS manages the attribute, and resists attempts to set or remove it.
func isProtectedAttribute(name string) bool {
	return name == "com.apple.provenance" || name == "com.apple.macl"
}

// diffAttributes returns the sorted names of the changes that turn current into expected.
// It omits equal values, because setting an attribute can fail where having it does not.
func diffAttributes(current, expected map[string]string) (namesToRemove, namesToSet []string) {
	for _, name := range slices.Sorted(maps.Keys(current)) {
		if _, isExpected := expected[name]; !isExpected && !isProtectedAttribute(name) {
			namesToRemove = append(namesToRemove, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(expected)) {
		if value, exists := current[name]; (!exists || value != expected[name]) && !isProtectedAttribute(name) {
			namesToSet = append(namesToSet, name)
		}
	}
	return namesToRemove, namesToSet
}

// ReadAttributes returns the file's extended attributes, by name, without those that macOS manages.
func (h Handle) ReadAttributes() (map[string]string, error) {
	names, err := readWithSizeQuery(func(buffer []byte) (int, error) { return unix.Flistxattr(int(h), buffer) })
	if errors.Is(err, unix.ENOTSUP) {
		return nil, nil
	}
	attributes := map[string]string{}
	for name := range strings.FieldsFuncSeq(string(names), func(r rune) bool { return r == 0 }) {
		if isProtectedAttribute(name) {
			continue
		}
		value, valueErr := readWithSizeQuery(func(buffer []byte) (int, error) { return unix.Fgetxattr(int(h), name, buffer) })
		attributes[name] = string(value)
		err = errors.Join(err, valueErr)
	}
	return attributes, err
}

// SetAttribute sets one extended attribute, unless macOS manages it.
func (h Handle) SetAttribute(name, value string) error {
	if isProtectedAttribute(name) {
		return nil
	}
	return unix.Fsetxattr(int(h), name, []byte(value), 0)
}

// readWithSizeQuery calls call with no buffer to get the required size, then with a buffer of that size.
func readWithSizeQuery(call func([]byte) (int, error)) ([]byte, error) {
	size, err := call(nil)
	if err != nil || size == 0 {
		return nil, err
	}
	buffer := make([]byte, size)
	size, err = call(buffer)
	return buffer[:max(size, 0)], err
}
