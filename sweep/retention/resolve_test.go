package retention

import (
	"strings"
	"testing"

	"wtjanitor/internal/git"
	"wtjanitor/internal/units"

	"github.com/google/go-cmp/cmp"
)

func TestResolvePrecedence(t *testing.T) {
	t.Parallel()
	for name, testCase := range map[string]struct {
		flags    Flags
		config   git.Config
		expected Policy
	}{
		"nothing is set": {},
		"the preset": {
			flags:    Flags{"recommended": "true"},
			expected: Policy{Recommended: true, MergedAfter: new(units.Day), PackAfter: new(3 * units.Day), Dedupe: true},
		},
		"a key overrides the preset": {
			flags:    Flags{"recommended": "true"},
			config:   git.Config{"wtjanitor.packafter": {"2w"}, "wtjanitor.dedupe": {"no"}, "wtjanitor.mergedafter": {"off"}},
			expected: Policy{Recommended: true, PackAfter: new(14 * units.Day)},
		},
		"a flag overrides a key": {
			flags:    Flags{"keep": "2", "recommended": "false", "max-size": "off"},
			config:   git.Config{"wtjanitor.keep": {"9"}, "wtjanitor.recommended": {"true"}, "wtjanitor.maxsize": {"1GB"}},
			expected: Policy{KeepCount: new(2)},
		},
	} {
		resolution, err := Resolve(testCase.flags, testCase.config)
		if diff := cmp.Diff(testCase.expected, resolution.Policy); err != nil || diff != "" {
			t.Errorf("%s: error %v, difference:\n%s", name, err, diff)
		}
	}
}

func TestResolveNamesEachInvalidKeyAndValue(t *testing.T) {
	t.Parallel()
	for _, rule := range Rules {
		_, err := Resolve(nil, git.Config{strings.ToLower(rule.Key): {"-1x"}})
		if err == nil || !strings.Contains(err.Error(), rule.Key) || !strings.Contains(err.Error(), `"-1x"`) {
			t.Errorf("%s: error is %v", rule.Key, err)
		}
	}
	if _, err := Resolve(nil, git.Config{"wtjanitor.keep": {"-1"}}); err == nil {
		t.Error("a negative count was accepted")
	}
}
