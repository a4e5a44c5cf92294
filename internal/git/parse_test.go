package git

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func FuzzIndex(f *testing.F) {
	entry := strings.Repeat("\x00", 60) + "\x00\x01"
	f.Add([]byte("DIRC\x00\x00\x00\x02\x00\x00\x00\x01" + entry + "a\x00" + strings.Repeat("s", 20)))
	f.Add([]byte("DIRC\x00\x00\x00\x04\x00\x00\x00\x02" + entry + "\x00a/b\x00" + entry + "\x01c\x00TREE\x00\x00\x00\x00" + strings.Repeat("s", 20)))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := parseIndex(data, SHA1)
		if id := (Index{Entries: entries}).ComputeTreeID(SHA1); err == nil && id != "" && len(id) != 40 {
			t.Errorf("tree id is %q, expected 40 hexadecimal digits", id)
		}
	})
}

func FuzzWorktreeList(f *testing.F) {
	f.Add("/a b\nworktree c", "feat/x")
	f.Fuzz(func(t *testing.T, path, branch string) {
		if strings.Contains(path+branch, "\x00") {
			parseWorktreeList(path + branch)
			return
		}
		output := "worktree /m\x00bare\x00\x00" +
			"worktree " + path + "\x00HEAD 0\x00branch refs/heads/" + branch + "\x00locked worktree x\x00\x00"
		actual := parseWorktreeList(output)
		if diff := cmp.Diff([]ListedWorktree{{Path: "/m", IsBare: true}, {Path: path, Branch: branch, Head: "0"}}, actual); diff != "" {
			t.Error(diff)
		}
	})
}

func FuzzChanges(f *testing.F) {
	f.Add(":odd\nname")
	f.Fuzz(func(t *testing.T, path string) {
		if path == "" || strings.Contains(path, "\x00") {
			parseChanges(path)
			return
		}
		actual := parseChanges("c1\x00c2\x00:100644 100755 old new M\x00" + path + "\x00c3\x00::100644 100644 120000 a b c MM\x00" + path + "\x00")
		if diff := cmp.Diff([]Change{{}, {path: "100755 new"}, {path: "120000 c"}}, actual); diff != "" {
			t.Error(diff)
		}
	})
}
