package git

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// Config holds git's configuration, every scope merged. Keys are as git lists
// them: section and name in lower case.
type Config map[string][]string

// ReadConfig reads the configuration that applies to the git directory.
func (g Client) ReadConfig(ctx context.Context) (Config, error) {
	return readConfig(g.buildCommandWithOptions(ctx, nil, []string{"config", "--list", "-z"}))
}

// ReadUserConfig reads the configuration that applies outside any repository.
func ReadUserConfig(ctx context.Context) (Config, error) {
	return readConfig(newCommand(ctx, "/", nil, []string{"config", "--list", "-z"}).withEnv("GIT_DIR=/dev/null"))
}

// ReadConfigFile reads one file in configuration syntax, such as .gitmodules, without its includes.
func ReadConfigFile(ctx context.Context, path string) (Config, error) {
	return readConfig(newCommand(ctx, "/", nil, []string{"config", "--list", "-z", "--file", path}).withEnv("GIT_DIR=/dev/null"))
}

func readConfig(c *command) (Config, error) {
	entries, err := c.readRecords("\x00")
	config := Config{}
	for _, entry := range entries {
		key, value, hasValue := strings.Cut(entry, "\n")
		if !hasValue {
			value = "true"
		}
		config[key] = append(config[key], value)
	}
	return config, err
}

// GetAll returns every value of a key that has no subsection.
func (c Config) GetAll(key string) []string { return c[strings.ToLower(key)] }

// Get returns the highest-precedence value of a key that has no subsection.
func (c Config) Get(key string) (value string, isSet bool) {
	values := c.GetAll(key)
	if len(values) == 0 {
		return "", false
	}
	return values[len(values)-1], true
}

// GetBool reads a key as git would, returning fallback if it is not set.
func (c Config) GetBool(key string, fallback bool) (bool, error) {
	value, isSet := c.Get(key)
	if !isSet {
		return fallback, nil
	}
	isTrue, err := ParseBool(value)
	if err != nil {
		return false, fmt.Errorf("git config %s: %w", key, err)
	}
	return isTrue, nil
}

// ParseBool reads a boolean in any form that git config accepts.
func ParseBool(value string) (bool, error) {
	switch strings.ToLower(value) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off", "":
		return false, nil
	}
	number, err := strconv.Atoi(value)
	if err != nil {
		return false, fmt.Errorf("invalid boolean %q, expected true or false", value)
	}
	return number != 0, nil
}

// IsTrue reads one of git's own boolean keys, which git has already validated.
func (c Config) IsTrue(key string, fallback bool) bool {
	value, _ := c.GetBool(key, fallback)
	return value
}
