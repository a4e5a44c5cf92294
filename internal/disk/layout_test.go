package disk

import (
	"testing"
)

func buildTestLayout(extents ...extent) Layout {
	builder := layoutBuilder{size: 8192}
	for i := range extents {
		builder.addExtent(&extents[i])
	}
	return builder.buildLayout(8192)
}

func TestLayoutKeys(t *testing.T) {
	newSharedExtent := func(logical, physical, length uint64) extent {
		return extent{logical: logical, physical: physical, length: length, flags: extentShared}
	}
	whole := buildTestLayout(newSharedExtent(0, 1<<20, 8192))
	if split := buildTestLayout(newSharedExtent(0, 1<<20, 4096), newSharedExtent(4096, 1<<20+4096, 4096)); split != whole || whole.SharedBytes != 8192 {
		t.Errorf("the same blocks give %+v and %+v", whole, split)
	}
	if other := buildTestLayout(newSharedExtent(0, 2<<20, 8192)); other.Key == whole.Key {
		t.Error("other blocks give the same key")
	}
	if delayed := buildTestLayout(extent{length: 8192, flags: extentShared | extentUnknown}); delayed != (Layout{IsDelayed: true}) {
		t.Errorf("a delayed allocation gives %+v", delayed)
	}
}
