package scan

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
)

// evaluateClone evaluates dir, which has a .git entry and is inside an artifact of
// enclosing. It is disposable if that entry is not a repository, or if it is a clone
// without local work. ignoredFiles lists the ignored files of a disposable clone,
// which must be saved like the artifact's secrets.
func evaluateClone(ctx context.Context, dir *disk.Dir, enclosing *Worktree) (ignoredFiles []disk.File, isDisposable bool) {
	gitDir := dir.Child(".git")
	if gitDir == nil {
		return nil, isDanglingGitLink(dir)
	}
	if gitDir.WasEntered() && !gitDir.Contains("objects") {
		return nil, true
	}
	clone := inspectCleanClone(ctx, dir.Path(), enclosing.Repo.Config)
	if clone == nil || !areAllCommitsPushed(ctx, clone.Worktree, enclosing) {
		return nil, false
	}
	for _, ignored := range clone.ListIgnoredFiles() {
		file, found := dir.FileAtPath(ignored.Rel(clone.Tree))
		if !found {
			return ignoredFiles, false
		}
		ignoredFiles = append(ignoredFiles, file)
	}
	return ignoredFiles, true
}

// isDanglingGitLink reports whether the .git file or symlink in dir names no git directory.
func isDanglingGitLink(dir *disk.Dir) bool {
	link, _ := dir.File(".git")
	if link.IsSymlink() {
		return !disk.Exists(link.Path() + "/HEAD")
	}
	target, err := git.ReadGitFile(link.Path())
	return err != nil || !disk.Exists(filepath.Join(target, "HEAD"))
}

// isDisposableMirror detects the bare caches that SwiftPM creates. Every fetch
// overwrites the refs of a mirror, so it cannot store local work.
func isDisposableMirror(ctx context.Context, dir *disk.Dir) bool {
	if dir.Contains("worktrees") {
		return false
	}
	config, err := git.Client{GitDir: dir.Path()}.ReadConfig(ctx)
	return err == nil && findMirrorRemote(config) != ""
}

// inspectCleanClone returns the verified snapshot of the clone at path. It returns
// nil if the clone has linked worktrees or uncommitted state, or cannot be read safely.
func inspectCleanClone(ctx context.Context, path string, trustedConfig git.Config) *WorktreeSnapshot {
	gitDir, err := git.FindCommonDir(ctx, path)
	if err != nil || gitDir != filepath.Join(path, ".git") {
		return nil
	}
	repo, err := Open(ctx, Location{GitDir: gitDir, SearchPath: path})
	if err != nil || len(repo.Worktrees) != 1 || repo.Path != path || hasUntrustedFilter(repo.Config, trustedConfig) {
		return nil
	}
	snapshot, err := Inspect(ctx, repo, Scope{SkipHistory: true}, progress.Discard)
	if err != nil || len(snapshot.ListErrors()) > 0 {
		return nil
	}
	verified, err := Verify(ctx, snapshot.Get(repo.GetMain()))
	if err != nil {
		return nil
	}
	w := verified.GetSnapshot()
	if len(w.ChangedPaths) > 0 || len(w.UntrackedPaths) > 0 || len(w.Operations) > 0 || len(w.Nested) > 0 {
		return nil
	}
	return w
}

// hasUntrustedFilter reports whether comparing a clone's files could run a filter
// program that only cloneConfig names. A dependency is not trusted to run code.
func hasUntrustedFilter(cloneConfig, trustedConfig git.Config) bool {
	for key, values := range cloneConfig {
		if strings.HasPrefix(key, "filter.") && !slices.Contains(trustedConfig[key], values[len(values)-1]) {
			return true
		}
	}
	return false
}

// areAllCommitsPushed reports whether every commit in the refs and the reflog of
// clone also exists outside enclosing, the worktree that contains it.
func areAllCommitsPushed(ctx context.Context, clone, enclosing *Worktree) bool {
	repo := clone.Repo
	remoteTips, err := readRemoteTips(ctx, repo)
	if err != nil {
		return false
	}
	refs, err := repo.Git.ListRefs(ctx)
	if err != nil {
		return false
	}
	reflog, err := repo.Git.ReadHeadReflog(ctx, -1)
	if err != nil {
		return false
	}
	isFetchOnly := isFetchOnlyReflog(reflog)
	localTips := []string{clone.Head}
	pushedTips := slices.Clone(remoteTips.all)
	if !isFetchOnly && hasRemoteInside(repo, enclosing) {
		pushedTips = nil // that remote is deleted too, so a push to it preserves nothing
	}
	for _, ref := range refs {
		if isFetchOnly && strings.HasPrefix(ref.Name, "refs/tags/") {
			// This covers a shallow clone of a tag, which has no remote-tracking ref.
			pushedTips = append(pushedTips, ref.ID)
		} else if !strings.HasPrefix(ref.Name, "refs/remotes/") {
			localTips = append(localTips, ref.ID)
		}
	}
	for _, entry := range reflog {
		localTips = append(localTips, entry.ID)
	}
	unpushed, err := repo.Git.ListCommitsExcluding(ctx, localTips, pushedTips)
	return err == nil && len(unpushed) == 0
}

// isFetchOnlyReflog reports whether reflog starts at the clone and records no
// commit. The tags and the checked-out commits were then all fetched.
func isFetchOnlyReflog(reflog []git.ReflogEntry) bool {
	if len(reflog) == 0 || reflog[len(reflog)-1].Action != "clone" {
		return false
	}
	return !slices.ContainsFunc(reflog, func(entry git.ReflogEntry) bool {
		return entry.Action != "clone" && entry.Action != "checkout" && entry.Action != "reset"
	})
}

// hasRemoteInside reports whether a remote of repo is a local path in w.
func hasRemoteInside(repo *Repository, w *Worktree) bool {
	isInside := func(path string) bool { return w.Repo.FindWorktreeContaining(path) == w }
	return slices.ContainsFunc(listRemoteNames(repo.Config), func(remote string) bool {
		return slices.ContainsFunc(listLocalRemotePaths(repo, remote), isInside)
	})
}
