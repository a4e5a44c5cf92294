package corpus

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"wtjanitor/internal/disk"
)

// Copy makes a working copy of a built corpus, sharing no block with it.
func Copy(ctx context.Context, from, to string) error {
	b := &builder{ctx: ctx, dir: to, mainCheckout: GetMainCheckout(to)}
	b.err = os.MkdirAll(to, 0o777)
	// cp would make reflinks where it can; tar never does, and keeps hard links.
	b.runProgram(from, "sh", "-c", `tar -cf - --format=posix . | tar -xpf - -C "$1"`, "sh", to)
	// git worktree repair would follow the copied links, and rewrite the original.
	for _, worktree := range ListCheckouts(to)[1:] {
		adminDir := filepath.Join(b.mainCheckout, ".git/worktrees", filepath.Base(worktree))
		b.writeFile(worktree, ".git", "gitdir: "+adminDir+"\n")
		b.writeFile(adminDir, "gitdir", worktree+"/.git\n")
	}
	b.runProgram(b.mainCheckout, "git", "remote", "set-url", "origin", filepath.Join(to, "origin.git"))
	for _, checkout := range ListCheckouts(to) {
		b.relocatePnpmStore(checkout, from)
		b.runProgram(checkout, "git", "status", "--porcelain") // refreshes the index with the new inode numbers
	}
	return b.err
}

// relocatePnpmStore makes the pnpm installs in checkout name the store in b.dir, to
// which their files are linked, instead of the one in originalDir.
func (b *builder) relocatePnpmStore(checkout, originalDir string) {
	for _, project := range []string{".", "pnpm"} {
		markerPath := filepath.Join(checkout, project, "node_modules/.modules.yaml")
		content, err := os.ReadFile(markerPath)
		if err != nil {
			continue // pnpm did not install this project
		}
		relocated := strings.ReplaceAll(string(content), originalDir, b.dir)
		err = disk.PreserveMtime(markerPath, func() error { return os.WriteFile(markerPath, []byte(relocated), 0o666) })
		b.err = errors.Join(b.err, err)
	}
}
