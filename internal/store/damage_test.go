package store_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
)

func listPackFiles(t *testing.T, s *store.Store) []string {
	t.Helper()
	paths, err := s.ListFiles(store.PackSuffix)
	fixture.RequireNoError(t, err)
	return paths
}

func readPackFile(t *testing.T, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	fixture.RequireNoError(t, err)
	return content
}

// assertDamageIsNamed checks that each file is either extracted exactly or absent and named,
// and that Verify names the same files. It returns the named paths.
func assertDamageIsNamed(t *testing.T, s *store.Store, id store.ID, root string) []string {
	t.Helper()
	s.Close()
	destination, err := extractTree(t, s, id)
	damage, isDamaged := errors.AsType[*store.DamageError](err)
	if !isDamaged {
		fixture.RequireNoError(t, err)
		damage = &store.DamageError{}
	}
	verification, err := s.Verify(t.Context(), progress.Discard)
	fixture.RequireNoError(t, err)
	if len(verification.DamagedPacks) == 0 {
		t.Error("Verify found no damaged pack")
	}
	if checked, _ := errors.AsType[*store.DamageError](verification.CheckTree(id)); isDamaged && (checked == nil || !slices.Equal(checked.Paths, damage.Paths)) {
		t.Errorf("CheckTree gave %v, Extract gave %v", checked, damage)
	}
	if slices.Contains(damage.Paths, "./") {
		return damage.Paths
	}
	actual := fixture.SnapshotTree(t, destination, nil)
	for path, expected := range fixture.SnapshotTree(t, root, nil) {
		isNamed := slices.ContainsFunc(damage.Paths, func(named string) bool {
			return named == path || strings.HasSuffix(named, "/") && strings.HasPrefix(path+"/", named)
		})
		if state, exists := actual[path]; exists == isNamed || exists && state != expected {
			t.Errorf("%s: exists %t, named %t, state %v, expected %v", path, exists, isNamed, state, expected)
		}
	}
	return damage.Paths
}

func TestDamageNeverYieldsWrongBytes(t *testing.T) {
	t.Parallel()
	root := createPackages(t, 1, 40, 2000)
	writeFile(t, root+"/large.bin", generateRandomBytes(2, 3<<19))
	s := openTestStore(t)
	id, _ := commitDirectory(t, s, root)
	path := listPackFiles(t, s)[0]
	original := readPackFile(t, path)
	random := rand.New(rand.NewPCG(1, 1))
	for round := range 40 {
		// Half of the rounds hit the headers and manifests at the start of the pack.
		offset := 1 + random.IntN([]int{6000, len(original) - 1}[round%2])
		damaged := slices.Clone(original)
		if round%4 < 2 {
			damaged[offset] ^= 0x55
		} else {
			damaged = damaged[:offset]
		}
		writeFile(t, path, damaged)
		assertDamageIsNamed(t, s, id, root)
	}
}

func TestTruncatedPackRestoresTheRest(t *testing.T) {
	t.Parallel()
	root := createPackages(t, 1, 100, 10_000)
	s := openTestStore(t)
	id, addedBytes := commitDirectory(t, s, root)
	fixture.RequireNoError(t, os.Truncate(listPackFiles(t, s)[0], addedBytes*3/4))
	if named := assertDamageIsNamed(t, s, id, root); len(named) < 20 || len(named) > 50 {
		t.Errorf("a quarter of the pack is lost, and %d of 100 files are named", len(named))
	}
}

func TestDamagedContentIsStoredAgain(t *testing.T) {
	t.Parallel()
	root := createPackages(t, 1, 40, 10_000)
	s := openTestStore(t)
	id, _ := commitDirectory(t, s, root)
	path := listPackFiles(t, s)[0]
	damaged := readPackFile(t, path)
	damaged[len(damaged)/2] ^= 1
	writeFile(t, path, damaged)

	commitDirectory(t, s, root)
	assertExtractsTo(t, s, id, root)
	fixture.RequireNoError(t, s.CollectGarbage(t.Context(), []store.ID{id}))
	assertExtractsTo(t, s, id, root)
	verification, err := s.Verify(t.Context(), progress.Discard)
	fixture.RequireNoError(t, err)
	if len(verification.DamagedPacks) > 0 {
		t.Errorf("garbage collection left %v", verification.DamagedPacks)
	}
}
