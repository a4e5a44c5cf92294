package disk_test

import (
	"os"
	"path/filepath"
	"testing"

	"wtjanitor/internal/disk"
)

func TestPathResolverAgreesWithResolvePath(t *testing.T) {
	t.Parallel()
	root := t.TempDir()
	if err := os.MkdirAll(filepath.Join(root, "dir/dir/dir"), 0o700); err != nil {
		t.Fatal(err)
	}
	for link, target := range map[string]string{"link": "dir/dir", "dir/link": root, "dir/dir/link": "absent"} {
		if err := os.Symlink(target, filepath.Join(root, link)); err != nil {
			t.Fatal(err)
		}
	}
	resolver := disk.PathResolver{}
	paths := []string{root}
	for range 4 {
		var children []string
		for _, parent := range paths {
			for _, name := range []string{"dir", "link", "absent", "..", ".", ""} {
				children = append(children, parent+"/"+name)
			}
		}
		paths = children
		for _, path := range paths {
			if actual, expected := resolver.ResolvePath(path), disk.ResolvePath(path); actual != expected {
				t.Fatalf("%s resolves to %s, expected %s", path, actual, expected)
			}
		}
	}
}
