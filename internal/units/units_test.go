package units

import (
	"testing"
	"time"
)

func TestParseDuration(t *testing.T) {
	expectedDurations := map[string]time.Duration{
		"30d": 30 * Day, "2w": 14 * Day, "12h": 12 * time.Hour, "90m": 90 * time.Minute, "0": 0, "7D": 7 * Day,
	}
	for text, expected := range expectedDurations {
		if actual, err := ParseDuration(text); actual != expected || err != nil {
			t.Errorf("ParseDuration(%q) = %v, %v; expected %v", text, actual, err, expected)
		}
	}
	for _, text := range []string{"", "30", "1M", "-1d", "1.5d", "1,5d", "d", "1d2h", "1y"} {
		if actual, err := ParseDuration(text); err == nil {
			t.Errorf("ParseDuration(%q) = %v, expected an error", text, actual)
		}
	}
}

func FuzzDuration(f *testing.F) {
	f.Add("4294967295w")
	f.Add("36h")
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ParseDuration(text)
		if reparsed, _ := ParseDuration(FormatDuration(d)); err == nil && (d < 0 || reparsed != d) {
			t.Errorf("ParseDuration(%q) = %v, but %v after a round trip", text, d, reparsed)
		}
	})
}

func TestParseFreeSpaceTarget(t *testing.T) {
	for text, expected := range map[string]int64{"500MB": 500e6, "1.5GiB": 3 << 29, "20 gb": 20e9, "15%": 150, "7.5%": 75, "0": 0} {
		if actual, err := ParseFreeSpaceTarget(text); actual.ToBytes(1000) != expected || err != nil {
			t.Errorf("ParseFreeSpaceTarget(%q) = %v, %v; expected %d bytes", text, actual, err, expected)
		}
	}
	for _, text := range []string{"30", "1,5GB", "1.500GB", "-1GB", "101%", "NaN%", "9999EB", "lots"} {
		if actual, err := ParseFreeSpaceTarget(text); err == nil {
			t.Errorf("ParseFreeSpaceTarget(%q) = %v, expected an error", text, actual)
		}
	}
}
