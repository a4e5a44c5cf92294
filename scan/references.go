package scan

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/artifact"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/paths"
	"wtjanitor/internal/pkgmgr"
	"wtjanitor/internal/textfile"
)

// CrossReference is a symlink, path list, hook or config value that points into a worktree
// from outside it.
type CrossReference struct {
	// Source contains the reference. It is nil for a common git directory, its config and its
	// hooks. It can belong to another repository than Target.
	Source *Worktree
	// Target is the worktree that contains TargetPath.
	Target *Worktree
	// SourcePath is the absolute path of the symlink, path list or hook. It is empty if ConfigKey is set.
	SourcePath string
	// ConfigKey is the git config key whose value contains the reference.
	ConfigKey  string
	TargetPath string
	// IsDependencyTree is true for a symlink that replaces a whole dependency tree.
	IsDependencyTree bool
}

// referenceSet is the cross-references of one source.
type referenceSet struct {
	// resolved have a Target in the source's repository.
	resolved []CrossReference
	// outgoing have no Target. LinkSnapshots resolves them against other repositories.
	outgoing []CrossReference
}

// referenceCollector finds the cross-references of one source.
type referenceCollector struct {
	repo       *Repository
	source     *Worktree // nil for the common git directory
	references referenceSet
}

// findReferences sets the cross-references whose source is this worktree.
func (b snapshotBuilder) findReferences(ctx context.Context) {
	collector := referenceCollector{repo: b.Repo, source: b.Worktree}
	collector.searchTree(b.Tree)
	// Most config.worktree files only enable a sparse checkout. One without a slash
	// names no path, and is not worth a git process.
	content, _ := textfile.Read(filepath.Join(b.AdminDir, "config.worktree"))
	if !b.IsMain && bytes.Contains(content, []byte("/")) {
		config, err := b.Git().ReadConfig(ctx)
		b.recordError(err)
		maps.DeleteFunc(config, func(key string, values []string) bool { return slices.Equal(values, b.Repo.Config[key]) })
		collector.searchConfig(config, b.Path)
	}
	b.references = collector.references
}

// findSharedReferences returns the cross-references in the common git directory, its config and its hooks.
func findSharedReferences(repo *Repository, gitTree *disk.Dir) referenceSet {
	collector := referenceCollector{repo: repo}
	collector.searchTree(gitTree)
	collector.searchConfig(repo.Config, repo.Path)
	collector.searchSharedHooks()
	return collector.references
}

// searchConfig collects the paths in the values of config, resolved against baseDir.
func (c *referenceCollector) searchConfig(config git.Config, baseDir string) {
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if strings.HasPrefix(key, "wtjanitor.") || key == "safe.directory" || key == "maintenance.repo" {
			continue // these keys name directories without depending on them
		}
		for _, value := range config[key] {
			if strings.HasPrefix(key, "hook.") {
				for _, path := range listPathsInScript(value, baseDir) {
					c.addReference(CrossReference{ConfigKey: key}, path)
				}
			}
			for _, word := range append(strings.Fields(value), value) {
				path := strings.TrimPrefix(strings.Trim(word, `"'!`), "file://")
				if strings.Contains(path, "/") {
					c.addReference(CrossReference{ConfigKey: key}, paths.Expand(path, baseDir))
				}
			}
		}
	}
}

// searchTree may examine only the regular files of a worktree that affectsReferences accepts.
func (c *referenceCollector) searchTree(tree *disk.Dir) {
	for dir := range tree.AllDirs() {
		isSitePackages := pkgmgr.IsSitePackages(dir)
		isGitInfoDir := c.source == nil && dir.Name == "info"
		for file := range dir.Files() {
			switch {
			case file.IsSymlink():
				c.addSymlink(file)
			case isSitePackages:
				c.addPathList(file, pkgmgr.ListImportPaths(file))
			case isGitInfoDir && file.Name() == "alternates" && file.IsReadable():
				c.addPathList(file, readAlternates(file))
			}
		}
	}
}

// readAlternates returns the absolute paths in an objects/info/alternates file.
func readAlternates(file disk.File) []string {
	content, _ := textfile.Read(file.Path()) // git cannot use an unreadable list either
	lines := strings.Split(string(content), "\n")
	return slices.DeleteFunc(lines, func(line string) bool { return !filepath.IsAbs(line) })
}

func (c *referenceCollector) addPathList(file disk.File, targetPaths []string) {
	for _, path := range targetPaths {
		c.addReference(CrossReference{SourcePath: file.Path()}, disk.ResolvePath(path))
	}
}

func (c *referenceCollector) addSymlink(link disk.File) {
	if isInternalSymlink(link) {
		return
	}
	reference := CrossReference{SourcePath: link.Path(), IsDependencyTree: artifact.IsDependencyName(link.Name())}
	target := link.Target()
	if !filepath.IsAbs(target) {
		target = filepath.Join(link.Dir.Path(), target)
	}
	// A symlink depends on a worktree that it resolves through, as well as the one it ends in.
	c.addReference(reference, filepath.Join(disk.ResolvePath(filepath.Dir(target)), filepath.Base(target)))
	c.addReference(reference, filepath.Clean(target))
	c.addReference(reference, disk.ResolvePath(link.Path()))
}

// addReference records reference as outgoing and, if targetPath is in another worktree
// or an orphan of the repository, as resolved.
func (c *referenceCollector) addReference(reference CrossReference, targetPath string) {
	reference.Source = c.source
	reference.TargetPath = targetPath
	if outgoing := c.references.outgoing; len(outgoing) == 0 || outgoing[len(outgoing)-1] != reference {
		c.references.outgoing = append(c.references.outgoing, reference)
	}
	target := cmp.Or(c.repo.findSubmoduleOwner(targetPath), c.repo.FindWorktreeContaining(targetPath))
	for _, orphan := range c.repo.ListOrphans() {
		if disk.IsWithin(targetPath, orphan.Path) && (target == nil || len(orphan.Path) > len(target.Path)) {
			target = orphan
		}
	}
	if target == nil || target == c.source {
		return
	}
	// The common git directory and its config are moved or deleted with the main checkout.
	if c.source == nil && target.IsMain {
		return
	}
	reference.Target = target
	c.references.resolved = appendDistinctReference(c.references.resolved, reference)
}

// appendDistinctReference keeps one reference per target worktree for each file or config
// key. The references of one file or key must be appended consecutively.
func appendDistinctReference(references []CrossReference, reference CrossReference) []CrossReference {
	for _, previous := range slices.Backward(references) {
		if previous.SourcePath != reference.SourcePath || previous.ConfigKey != reference.ConfigKey {
			break
		}
		if previous.Target == reference.Target {
			return references
		}
	}
	return append(references, reference)
}

// isInternalSymlink reports, without a system call, whether link certainly points
// into its own tree. If it ends at another symlink, that one is evaluated separately.
func isInternalSymlink(link disk.File) bool {
	if filepath.IsAbs(link.Target()) {
		return false
	}
	dir := link.Dir
	reachedLeaf := false
	for name := range strings.SplitSeq(link.Target(), "/") {
		switch {
		case reachedLeaf:
			return false
		case name == "" || name == ".":
		case name == "..":
			dir = dir.Parent
		case dir.Child(name) == nil:
			reachedLeaf = true
		default:
			dir = dir.Child(name)
			if dir.Contains(".git") {
				return false // it may be a worktree of another repository
			}
		}
		if dir == nil || !dir.WasEntered() {
			return false
		}
	}
	return true
}
