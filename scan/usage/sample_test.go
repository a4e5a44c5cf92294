package usage_test

import (
	"fmt"
	"math"
	"os"
	"strconv"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/scan/usage"
)

func TestSampleIsAccurateAndDeterministic(t *testing.T) {
	t.Parallel()
	main := fixture.CreateRepository(t, "a", "b")
	for checkoutIndex, checkout := range []string{main, fixture.GetWorktreePath(main, "a"), fixture.GetWorktreePath(main, "b")} {
		fixture.RequireNoError(t, os.Mkdir(checkout+"/node_modules", 0o777))
		for i := range 2000 {
			suffix := strconv.Itoa(i)
			if i%5 == 0 {
				suffix += fmt.Sprint("-", checkoutIndex)
			}
			content := fmt.Appendf(nil, "%*s", 2500+i*7, suffix)
			fixture.RequireNoError(t, os.WriteFile(fmt.Sprint(checkout, "/node_modules/", i), content, 0o666))
		}
	}
	snapshot, exact := measureRepository(t, main, usage.Exact)
	parts := snapshot.ListParts()
	first := measureParts(t, parts, usage.Sampled)
	secondSnapshot, second := measureRepository(t, main, usage.Sampled)
	if !first.IsEstimated || exact.IsEstimated {
		t.Errorf("IsEstimated is %v for Sampled and %v for Exact", first.IsEstimated, exact.IsEstimated)
	}
	exactBytes := exact.GetDuplicateBytes(parts...)
	firstBytes := first.GetDuplicateBytes(parts...)
	secondBytes := second.GetDuplicateBytes(secondSnapshot.ListParts()...)
	relativeError := math.Abs(float64(firstBytes-exactBytes)) / float64(exact.GetAllocatedBytes(parts...))
	if relativeError > 0.03 || firstBytes != secondBytes {
		t.Errorf("duplicate bytes: exact %d, sampled %d and %d", exactBytes, firstBytes, secondBytes)
	}
}
