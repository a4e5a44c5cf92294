package store_test

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/store"
)

func TestGarbageCollectionKeepsOnlyListedTrees(t *testing.T) {
	t.Parallel()
	s := openTestStore(t)
	forgotten := createPackages(t, 1, 600, 10_000)
	secret := generateRandomBytes(9, 1<<20)
	writeFile(t, forgotten+"/secret", secret)
	commitDirectory(t, s, forgotten)
	commitDirectory(t, s, createPackages(t, 2, 100, 10_001))
	kept := createPackages(t, 1, 500, 10_000)
	keptID, _ := commitDirectory(t, s, kept)
	writeFile(t, s.GetDirectory()+"/killed"+store.TemporarySuffix, secret)
	concurrentReader := store.Open(s.GetDirectory())
	defer concurrentReader.Close()
	_, err := concurrentReader.ReadTree(keptID)
	fixture.RequireNoError(t, err)

	estimatedBytes, err := s.EstimateGarbageBytes(t.Context(), []store.ID{keptID})
	fixture.RequireNoError(t, err)
	fixture.RequireNoError(t, s.CollectGarbage(t.Context(), []store.ID{keptID}))

	if estimatedBytes < 2_900_000 || estimatedBytes > 3_200_000 {
		t.Errorf("estimated %d bytes of garbage, expected about 3,050,000", estimatedBytes)
	}
	paths, err := s.ListFiles("")
	fixture.RequireNoError(t, err)
	var remaining []byte
	for _, path := range paths {
		remaining = append(remaining, readPackFile(t, path)...)
	}
	if len(remaining) > 5_100_000 || bytes.Contains(remaining, secret[500_000:500_100]) {
		t.Errorf("%d bytes remain, expected only the 5,000,000 of the kept tree", len(remaining))
	}
	assertExtractsTo(t, s, keptID, kept)
	assertExtractsTo(t, concurrentReader, keptID, kept)
}

func TestGarbageCollectionResumesAfterKill(t *testing.T) {
	t.Parallel()
	s := openTestStore(t)
	commitDirectory(t, s, createPackages(t, 1, 40, 10_000))
	kept := createPackages(t, 1, 20, 10_000)
	keptID, _ := commitDirectory(t, s, kept)
	oldPacks := map[string][]byte{}
	for _, path := range listPackFiles(t, s) {
		oldPacks[path] = readPackFile(t, path)
	}
	fixture.RequireNoError(t, s.CollectGarbage(t.Context(), []store.ID{keptID}))
	expectedBytes := s.GetAllocatedBytes()
	// This is the state after a kill between writing the new pack and deleting the old ones.
	for path, content := range oldPacks {
		writeFile(t, path, content)
	}
	assertExtractsTo(t, s, keptID, kept)
	fixture.RequireNoError(t, s.CollectGarbage(t.Context(), []store.ID{keptID}))
	assertExtractsTo(t, s, keptID, kept)
	if actualBytes := s.GetAllocatedBytes(); actualBytes > expectedBytes+4*store.BlockSize {
		t.Errorf("the store takes %d bytes, expected about %d", actualBytes, expectedBytes)
	}
}

func TestGarbageCollectionStopsAtUnreadableTree(t *testing.T) {
	t.Parallel()
	s := openTestStore(t)
	commitDirectory(t, s, createPackages(t, 1, 5, 100))
	if err := s.CollectGarbage(t.Context(), []store.ID{{1}}); !errors.Is(err, store.ErrDamaged) {
		t.Errorf("error is %v, expected store.ErrDamaged", err)
	}
	if len(listPackFiles(t, s)) != 1 {
		t.Error("the pack was deleted")
	}
}

func TestCompactionBoundsThePackCount(t *testing.T) {
	t.Parallel()
	s := openTestStore(t)
	roots := map[store.ID]string{}
	for seed := range byte(store.MaxSmallPackCount + 5) {
		root := createPackages(t, seed, 2, 100)
		id, _ := commitDirectory(t, s, root)
		roots[id] = root
		fixture.RequireNoError(t, s.Compact(t.Context()))
	}
	if entries, _ := os.ReadDir(s.GetDirectory()); len(entries) != 6 {
		t.Errorf("the store has %d files, expected one merged pack and 5 newer ones", len(entries))
	}
	for id, root := range roots {
		assertExtractsTo(t, s, id, root)
	}
}
