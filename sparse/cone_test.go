package sparse

import (
	"testing"

	"wtjanitor/internal/git"

	"github.com/google/go-cmp/cmp"
)

func newTestLayout(paths ...string) *Layout {
	var files []git.TreeFile
	for _, path := range paths {
		files = append(files, git.TreeFile{Path: path})
	}
	return newLayout(files)
}

var monorepoLayout = newTestLayout("README", "apps/README", "apps/web/a", "apps/web/e2e/a", "apps/web/src/a", "apps/web-old/a", "docs/a")

func TestConeContainsListedTreesAndFilesOfAncestors(t *testing.T) {
	cone := NewCone([]string{"apps/web/src", "apps/web-old", "apps/web/src/deep"})
	var actual []string
	for _, file := range monorepoLayout.listDifference(cone, Cone{}) {
		actual = append(actual, file.Path)
	}
	if diff := cmp.Diff([]string{"apps/README", "apps/web/a", "apps/web/src/a", "apps/web-old/a"}, actual); diff != "" || len(cone.Dirs) != 2 {
		t.Error(cone, diff)
	}
}

func TestRemovalExpandsListedAncestors(t *testing.T) {
	for _, test := range []struct {
		cone       Cone
		removedDir string
		expected   []string
	}{
		{cone: Cone{IsFull: true}, removedDir: "apps/web/e2e", expected: []string{"apps/web-old", "apps/web/src", "docs"}},
		{cone: NewCone([]string{"apps"}), removedDir: "apps/web", expected: []string{"apps/web-old"}},
		{cone: NewCone([]string{"apps/web", "docs"}), removedDir: "apps", expected: []string{"docs"}},
	} {
		if diff := cmp.Diff(test.expected, test.cone.withoutDirs([]string{test.removedDir}, monorepoLayout).Dirs); diff != "" {
			t.Error(test.removedDir, diff)
		}
	}
}

func TestRemovingOnlySubdirectoryKeepsSiblingFiles(t *testing.T) {
	layout := newTestLayout("app/main.go", "app/testdata/large")
	cone := Cone{IsFull: true}.withoutDirs([]string{"app/testdata"}, layout)
	if !cone.ContainsFile("app/main.go") || cone.ContainsFile("app/testdata/large") {
		t.Errorf("cone is %+v", cone)
	}
}

func TestResolveDirs(t *testing.T) {
	actual, err := monorepoLayout.ResolveDirs([]string{"./web/", "../docs", "/repo/apps/web/src", "."}, "/repo", "/repo/apps")
	if diff := cmp.Diff([]string{"apps/web", "docs", "apps/web/src", "apps"}, actual); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for argument, expected := range map[string]string{
		"apps/wbe":   `the commit has no directory "apps/wbe"; the nearest is "apps/web"`,
		"e2e":        `the commit has no directory "e2e"; the nearest is "apps/web/e2e"`,
		"docs/a":     `the commit has no directory "docs/a"; the nearest is "docs"`,
		"../outside": `"../outside" is outside /repo`,
	} {
		if _, err := monorepoLayout.ResolveDirs([]string{argument}, "/repo", "/elsewhere"); err == nil || err.Error() != expected {
			t.Errorf("error for %s is %v, expected %s", argument, err, expected)
		}
	}
}
