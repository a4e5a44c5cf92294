package pack

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/scan"
	"wtjanitor/scan/inuse"
)

// FindBlocker returns why no artifact of worktree can be packed, or nil. Packing loses
// nothing, so changes, untracked files and unpushed commits do not block it.
func FindBlocker(snapshot *scan.Snapshot, worktree *scan.WorktreeSnapshot, processes *inuse.Snapshot) error {
	if !worktree.IsComplete {
		return cmp.Or(cmp.Or(worktree.Errors...), scan.ErrIncomplete)
	}
	if references := snapshot.ListReferencesInto(worktree.Worktree); len(references) > 0 {
		return &ReferencedError{References: references}
	}
	return checkUnused(worktree, processes, nil)
}

// checkUnused fails if worktree is in use, locked or pinned. It reads the lock and the
// keep file again, so it also serves as the check after the quarantine.
func checkUnused(worktree *scan.WorktreeSnapshot, processes *inuse.Snapshot, quarantinedPaths []string) error {
	if err := processes.CheckIdle(worktree, quarantinedPaths...); err != nil {
		return err
	}
	if claims := processes.ListClaims(worktree.Worktree); len(claims) > 0 {
		return &inuse.ClaimError{Claim: claims[0]}
	}
	if keepFilePath := filepath.Join(worktree.Path, agent.KeepFileName); disk.Exists(keepFilePath) {
		return &KeepFileError{Path: keepFilePath}
	}
	content, err := os.ReadFile(filepath.Join(worktree.AdminDir, "locked"))
	reason := strings.TrimSpace(string(content))
	isNewLock := err == nil && (!worktree.IsLocked || reason != strings.TrimSpace(worktree.LockReason))
	if isNewLock || processes.HonorsLock(worktree) {
		return &GitLockError{WorktreePath: worktree.Path, Reason: reason}
	}
	return nil
}

// findSpecialFile returns an error for the first socket or device, which the store cannot reproduce.
func findSpecialFile(root *disk.Dir) error {
	for file := range root.AllUnusualFiles() {
		if !file.IsRegular() && !file.IsSymlink() && !file.IsFIFO() {
			return &SpecialFileError{Path: file.Path()}
		}
	}
	return nil
}
