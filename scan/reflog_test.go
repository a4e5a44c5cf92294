package scan

import (
	"strings"
	"testing"
)

func FuzzReflogTime(f *testing.F) {
	const expected = 1700000000
	ids := strings.Repeat("a", 40) + " " + strings.Repeat("b", 40)
	f.Add("commit: a > 1 +0000")
	f.Add("")
	f.Fuzz(func(t *testing.T, message string) {
		line := ids + " A <a@b> 1700000000 +0100\t" + strings.ReplaceAll(message, "\n", " ") + "\n"
		timestamp, ok := parseReflogTime([]byte(message + "\n" + line))
		if !ok || timestamp.Unix() != expected {
			t.Errorf("message %q: expected timestamp %d, got %d (parsed: %t)", message, expected, timestamp.Unix(), ok)
		}
	})
}
