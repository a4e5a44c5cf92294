package retention

import (
	"errors"
	"fmt"
	"slices"

	"wtjanitor/internal/git"
)

// Flags holds the values given on the command line, by Rule.Flag.
type Flags map[string]string

// Source is where the value of a rule came from.
type Source uint8

// The sources, in increasing precedence.
const (
	SourceUnset Source = iota
	SourcePreset
	SourceGitConfig
	SourceFlag
)

// Setting is the effective value of one rule.
type Setting struct {
	Rule   Rule
	Value  string
	Source Source
}

// Resolution is the effective policy of one repository.
type Resolution struct {
	Policy Policy
	// Settings has one item for each of Rules, in that order.
	Settings []Setting
}

// GetSource returns the source of the rule with that flag.
func (r Resolution) GetSource(flag string) Source {
	for _, setting := range r.Settings {
		if setting.Rule.Flag == flag {
			return setting.Source
		}
	}
	return SourceUnset
}

// IsConfigured reports whether config has the key of any rule.
func IsConfigured(config git.Config) bool {
	return slices.ContainsFunc(Rules, func(rule Rule) bool {
		_, isSet := config.Get(rule.Key)
		return isSet
	})
}

// Resolve combines the flags, a repository's git config and the preset, strongest first.
// An invalid key is an error that names it and its value, even if a flag overrides it.
// After an error the policy must not be used: a default might remove more.
func Resolve(flags Flags, config git.Config) (Resolution, error) {
	var resolution Resolution
	var errs []error
	for _, rule := range Rules {
		setting := Setting{Rule: rule}
		if rule.Preset != "" && resolution.Policy.Recommended {
			setting = Setting{Rule: rule, Value: rule.Preset, Source: SourcePreset}
		}
		if value, isSet := config.Get(rule.Key); isSet {
			setting = Setting{Rule: rule, Value: value, Source: SourceGitConfig}
			if err := rule.Validate(value); err != nil {
				errs = append(errs, fmt.Errorf("git config %s: %w", rule.Key, err))
			}
		}
		if value, isSet := flags[rule.Flag]; isSet {
			setting = Setting{Rule: rule, Value: value, Source: SourceFlag}
		}
		if setting.Source != SourceUnset {
			// The error of a key is recorded above.
			if err := rule.set(&resolution.Policy, setting.Value); err != nil && setting.Source == SourceFlag {
				errs = append(errs, fmt.Errorf("%s: %w", rule.Flag, err))
			}
		}
		resolution.Settings = append(resolution.Settings, setting)
	}
	return resolution, errors.Join(errs...)
}
