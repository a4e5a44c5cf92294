// Package paths resolves the paths that settings and environment variables name.
package paths

import (
	"os"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
)

// Expand resolves value against base and resolves its symlinks. A leading "~" is the home directory.
func Expand(value, base string) string {
	if value == "~" || strings.HasPrefix(value, "~/") {
		value = GetHome() + value[1:]
	}
	if !filepath.IsAbs(value) {
		value = filepath.Join(base, value)
	}
	return disk.ResolvePath(value)
}

// GetHome returns the home directory, or a nonexistent path if there is none.
func GetHome() string {
	home, err := os.UserHomeDir()
	if err != nil {
		return "/nonexistent"
	}
	return home
}

// GetEnvDirectory returns the directory named by the environment variable or,
// if that is empty, fallback relative to the home directory.
func GetEnvDirectory(variable, fallback string) string {
	if value := os.Getenv(variable); value != "" {
		return Expand(value, ".")
	}
	return Expand(fallback, GetHome())
}
