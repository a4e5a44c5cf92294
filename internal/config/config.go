// Package config reads wtjanitor's own settings, which live in git config
// under wtjanitor.*, so that a cloned repository cannot supply any.
package config

import (
	"errors"
	"fmt"

	"wtjanitor/internal/git"
	"wtjanitor/internal/paths"
	"wtjanitor/internal/units"
)

// Settings are the values that apply to one repository.
type Settings struct {
	Roots          []string // searched by --all
	AgentRoots     []string // worktrees below these count as agents'
	Artifacts      []string // additional rebuildable directories, by name or path
	SaveLimitBytes int64
	SquashMerges   bool
}

// Load reads the settings. Relative paths are resolved against base. Along with an error
// it returns the values that could be read.
func Load(config git.Config, base string) (Settings, error) {
	settings := Settings{
		Roots:          expandDirectories(config.GetAll("wtjanitor.root"), base),
		AgentRoots:     expandDirectories(config.GetAll("wtjanitor.agentRoot"), base),
		Artifacts:      config.GetAll("wtjanitor.artifact"),
		SaveLimitBytes: 256 << 20,
	}
	squashMerges, squashErr := config.GetBool("wtjanitor.squashMerges", true)
	settings.SquashMerges = squashMerges
	saveLimit, saveLimitErr := parseSetting(config, "wtjanitor.saveLimit", units.ParseSize)
	if saveLimit != nil {
		settings.SaveLimitBytes = *saveLimit
	}
	return settings, errors.Join(squashErr, saveLimitErr)
}

// parseSetting returns the parsed value of key, or nil if it is unset or invalid.
func parseSetting[T any](config git.Config, key string, parse func(string) (T, error)) (*T, error) {
	text, isSet := config.Get(key)
	if !isSet {
		return nil, nil
	}
	value, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("git config %s: %w", key, err)
	}
	return &value, nil
}

func expandDirectories(values []string, base string) (directories []string) {
	for _, value := range values {
		if value != "" {
			directories = append(directories, paths.Expand(value, base))
		}
	}
	return directories
}
