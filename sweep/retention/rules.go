package retention

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"wtjanitor/internal/git"
	"wtjanitor/internal/units"
)

// Rule is one field of Policy that a flag or a git config key sets.
type Rule struct {
	// Flag is the name without dashes.
	Flag string
	Key  string
	// IsSwitch is true if the value is a boolean.
	IsSwitch bool
	// Preset is the value under the recommended policy, or empty.
	Preset string

	set func(policy *Policy, text string) error
}

// Off is the value that disables a rule which a key or the preset would enable.
const Off = "off"

// The flags that other code refers to.
const (
	FlagRecommended = "recommended"
	FlagOlderThan   = "older-than"
)

// Rules lists every rule. The recommended switch is first, since it changes the defaults of the others.
var Rules = []Rule{
	newSwitch(FlagRecommended, "recommended", "", func(p *Policy) *bool { return &p.Recommended }),
	{Flag: FlagOlderThan, Key: "wtjanitor.olderThan", set: func(policy *Policy, text string) error {
		duration, err := units.ParseDuration(text)
		policy.OlderThan = &duration
		return err
	}},
	newOptional("merged-after", "mergedAfter", "1d", units.ParseDuration, func(p *Policy) **time.Duration { return &p.MergedAfter }),
	newOptional("pack-after", "packAfter", "3d", units.ParseDuration, func(p *Policy) **time.Duration { return &p.PackAfter }),
	newOptional("strip-after", "stripAfter", "", units.ParseDuration, func(p *Policy) **time.Duration { return &p.StripAfter }),
	newOptional("keep", "keep", "", parseCount, func(p *Policy) **int { return &p.KeepCount }),
	newOptional("max-size", "maxSize", "", units.ParseSize, func(p *Policy) **int64 { return &p.MaxSizeBytes }),
	newOptional("min-free", "minFree", "", units.ParseFreeSpaceTarget, func(p *Policy) **units.FreeSpaceTarget { return &p.MinFree }),
	newOptional("expire-after", "expireAfter", "", units.ParseDuration, func(p *Policy) **time.Duration { return &p.ExpireAfter }),
	newSwitch("include-manual", "includeManual", "", func(p *Policy) *bool { return &p.IncludeManual }),
	newSwitch("dedupe", "dedupe", "true", func(p *Policy) *bool { return &p.Dedupe }),
	newSwitch("delete-branches", "deleteBranches", "", func(p *Policy) *bool { return &p.DeleteBranches }),
}

func newSwitch(flag, keyName, preset string, getField func(*Policy) *bool) Rule {
	return Rule{Flag: flag, Key: "wtjanitor." + keyName, IsSwitch: true, Preset: preset, set: func(policy *Policy, text string) (err error) {
		*getField(policy), err = git.ParseBool(text)
		return err
	}}
}

func newOptional[T any](flag, keyName, preset string, parse func(string) (T, error), getField func(*Policy) **T) Rule {
	return Rule{Flag: flag, Key: "wtjanitor." + keyName, Preset: preset, set: func(policy *Policy, text string) error {
		if strings.EqualFold(strings.TrimSpace(text), Off) {
			return nil
		}
		value, err := parse(text)
		*getField(policy) = &value
		return err
	}}
}

func parseCount(text string) (int, error) {
	count, err := strconv.ParseUint(strings.TrimSpace(text), 10, 31)
	if err != nil {
		return 0, fmt.Errorf("invalid count %q: expected a whole number, 0 or more", text)
	}
	return int(count), nil
}

// Validate returns an error unless text is a valid value of the rule.
func (r Rule) Validate(text string) error { return r.set(new(Policy), text) }
