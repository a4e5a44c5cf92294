package view

import "testing"

func TestFormatGainDependsOnSign(t *testing.T) {
	t.Parallel()
	const note = " Other programs' writes to the filesystem count too."
	for expected, outcome := range map[string]Outcome{
		"Freed 8.00 KiB (predicted 4.00 KiB).":                               {PredictedBytes: 4 << 10, FreedBytes: new(int64(8 << 10))},
		"Used 8.00 KiB (predicted 4.00 KiB).":                                {PredictedBytes: -4 << 10, FreedBytes: new(int64(-8 << 10))},
		"Free space fell by 8.00 KiB (predicted a gain of 4.00 KiB)." + note: {PredictedBytes: 4 << 10, FreedBytes: new(int64(-8 << 10))},
		"Freed 22.0 MiB (predicted 2.00 MiB)." + note:                        {PredictedBytes: 2 << 20, FreedBytes: new(int64(22 << 20))},
		"Freed 22.0 MiB (predicted 20.0 MiB).":                               {PredictedBytes: 20 << 20, FreedBytes: new(int64(22 << 20))},
	} {
		if actual := outcome.formatGain(); actual != expected {
			t.Errorf("formatGain() = %q, expected %q", actual, expected)
		}
	}
}
