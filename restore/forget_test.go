package restore

import (
	"slices"
	"testing"
	"time"

	"wtjanitor/internal/record"
	"wtjanitor/scan"
)

func TestExpirySelectsStripsWithTheirRemoval(t *testing.T) {
	t.Parallel()
	old := time.Now().Add(-48 * time.Hour)
	records := []record.Record{
		{ID: "recent-removal", Path: "/recent", Head: "commit", Time: time.Now()},
		{ID: "old-removal", Path: "/old", Head: "commit", Time: old},
		{ID: "strip-of-old", Path: "/old", Time: old},
		{ID: "strip-of-recent", Path: "/recent", Time: old},
		{ID: "strip-of-existing", Path: "/existing", Time: old},
	}
	var actual []string
	isExpired := func(candidate record.Record) bool { return candidate.Time.Equal(old) }
	for _, expired := range SelectExpired(&scan.Repository{}, records, isExpired) {
		actual = append(actual, expired.ID)
	}
	if expected := []string{"old-removal", "strip-of-old"}; !slices.Equal(actual, expected) {
		t.Errorf("selected %q, expected %q", actual, expected)
	}
}
