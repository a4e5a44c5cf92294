package seed

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/textfile"
	"wtjanitor/scan"
)

const includeFileName = ".worktreeinclude"

var (
	// misencodedRulePattern matches a rule that was saved in another encoding,
	// and would silently match nothing.
	misencodedRulePattern = regexp.MustCompile(`(?m)\x00|^([^#\n].*)?\x{FFFD}`)
	negatedRulePattern    = regexp.MustCompile(`(?m)^!.*`)
)

// Included lists the ignored files that are copied from the primary checkout.
type Included struct {
	// Source is the primary checkout. It is nil if it is unreadable, absent or the destination.
	Source *scan.WorktreeSnapshot
	// Files match the source's .worktreeinclude.
	Files []disk.File
	// HooksDir is the source's ignored git hooks directory, or nil.
	HooksDir *disk.Dir
	// Skipped lists what matches, but is never copied.
	Skipped []SkippedPath
	// Errors report the files that match, or may match, but are not copied.
	Errors []error
}

func (i *Included) isEmpty() bool { return len(i.Files) == 0 && i.HooksDir == nil }

func (p *planner) planIncluded(ctx context.Context) (Included, error) {
	source := p.snapshot.Get(p.destination.Repo.GetPrimary())
	if source == nil || source == p.destination || !source.IsComplete {
		return Included{}, nil
	}
	ignoredFiles := source.ListIgnoredFiles()
	included := Included{Source: source, HooksDir: p.findHooksDir(source, ignoredFiles)}
	rules, err := readIncludeRules(source.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return included, nil
	}
	if err != nil {
		return Included{}, err
	}
	files, err := p.matchFiles(ctx, &included, rules, ignoredFiles)
	if err != nil {
		return Included{}, err
	}
	artifactFiles, err := p.matchArtifactFiles(ctx, &included, rules)
	if err != nil {
		return Included{}, err
	}
	included.Skipped, err = p.listSkipped(ctx, source, rules, ignoredFiles)
	if err != nil {
		return Included{}, err
	}
	files, nestedErrors := excludeNestedFiles(source, append(files, artifactFiles...))
	included.Errors = slices.Concat(source.Errors, nestedErrors)

	// On a branch that does not ignore the file, git add -A would commit a secret.
	paths := listRelativePaths(files, source)
	isIgnored, err := p.destination.Git().AreIgnored(ctx, paths)
	if err != nil {
		return Included{}, err
	}
	for i, file := range files {
		if isIgnored[i] {
			included.Files = append(included.Files, file)
			continue
		}
		refusal := &RefusalError{Reason: ReasonNotIgnored, Path: paths[i], Destination: p.destination.Worktree}
		included.Errors = append(included.Errors, &CopyError{Path: paths[i], Err: refusal})
	}
	return included, nil
}

func readIncludeRules(checkoutPath string) ([]byte, error) {
	path := filepath.Join(checkoutPath, includeFileName)
	rules, err := textfile.Read(path)
	if err == nil && misencodedRulePattern.Match(rules) {
		return nil, &RefusalError{Reason: ReasonInvalidEncoding, Path: path}
	}
	return rules, err
}

// findHooksDir returns the ignored directory from which git runs hooks in source,
// or nil if there is none or it cannot be created in the destination.
func (p *planner) findHooksDir(source *scan.WorktreeSnapshot, ignoredFiles []disk.File) *disk.Dir {
	hooksPath, isSet := source.Repo.Config.Get("core.hooksPath")
	if !isSet {
		hooksPath = ".husky/_"
	}
	if !filepath.IsLocal(hooksPath) {
		return nil
	}
	dir := source.Tree.DirAtPath(path.Clean(hooksPath))
	if dir == nil || dir == source.Tree || scan.IsTracked(&dir.Entry) || !p.canCreate(dir.Rel(source.Tree), dir.Parent) {
		return nil
	}
	if !slices.ContainsFunc(ignoredFiles, func(file disk.File) bool { return file.Dir == dir }) {
		return nil
	}
	return dir
}

// matchFiles returns the files that match rules, are outside the hooks directory,
// and can be created in the destination.
func (p *planner) matchFiles(ctx context.Context, included *Included, rules []byte, files []disk.File) ([]disk.File, error) {
	var candidates []disk.File
	for _, file := range files {
		isCopyable := file.IsRegular() || file.IsSymlink()
		isHook := included.HooksDir != nil && file.Dir.IsWithin(included.HooksDir)
		if isCopyable && !isHook && p.canCreate(file.Rel(included.Source.Tree), file.Dir) {
			candidates = append(candidates, file)
		}
	}
	isMatch, err := git.MatchIgnoreRules(ctx, rules, listRelativePaths(candidates, included.Source))
	if err != nil {
		return nil, err
	}
	var matches []disk.File
	for i, file := range candidates {
		if isMatch[i] {
			matches = append(matches, file)
		}
	}
	return matches, nil
}

// matchArtifactFiles is matchFiles for the files inside artifacts. It omits secrets,
// which are among the ignored files and have been matched already.
func (p *planner) matchArtifactFiles(ctx context.Context, included *Included, rules []byte) ([]disk.File, error) {
	var matches []disk.File
	for _, tree := range included.Source.Artifacts {
		treeRules := selectArtifactRules(tree, rules)
		if treeRules == nil {
			continue
		}
		files, err := p.matchFiles(ctx, included, treeRules, slices.Collect(tree.Root.AllFiles()))
		if err != nil {
			return nil, err
		}
		secrets := tree.ListSecrets()
		matches = append(matches, slices.DeleteFunc(files, func(file disk.File) bool { return slices.Contains(secrets, file) })...)
	}
	return matches, nil
}

// selectArtifactRules returns the rules that apply inside tree, or nil: all of them for a
// generic kind, and otherwise those that start with the artifact's literal path.
func selectArtifactRules(tree *scan.Artifact, rules []byte) []byte {
	if tree.Kind.IsGeneric {
		return rules
	}
	literalPath := regexp.QuoteMeta(strings.ToValidUTF8(tree.RelativePath, "?"))
	treeRules := regexp.MustCompile(`(?m)^/?`+literalPath+`/.*[^*/\s].*\n?`).FindAll(rules, -1)
	if treeRules == nil {
		return nil
	}
	return bytes.Join(append(treeRules, negatedRulePattern.FindAll(rules, -1)...), []byte("\n"))
}

// excludeNestedFiles removes the files that are in a nested repository, worktree
// or mount, and returns an error for each of those that contained any.
func excludeNestedFiles(source *scan.WorktreeSnapshot, files []disk.File) ([]disk.File, []error) {
	var errs []error
	for _, nested := range source.Nested {
		if nested.Dir == source.Tree {
			continue
		}
		previousCount := len(files)
		files = slices.DeleteFunc(files, func(file disk.File) bool { return file.Dir.IsWithin(nested.Dir) })
		if len(files) < previousCount && !isSiblingWorktree(source.Repo, nested.Dir) {
			errs = append(errs, &NestedError{Nested: nested})
		}
	}
	return files, errs
}

// isSiblingWorktree reports whether dir is a worktree of repo that was added after repo was listed.
func isSiblingWorktree(repo *scan.Repository, dir *disk.Dir) bool {
	if disk.IsWithin(dir.Path(), repo.GetClaudeWorktreePath("")) {
		return true
	}
	adminDir, err := git.ReadGitFile(filepath.Join(dir.Path(), ".git"))
	return err == nil && filepath.Dir(adminDir) == filepath.Join(repo.Git.GitDir, "worktrees")
}

func listRelativePaths(files []disk.File, worktree *scan.WorktreeSnapshot) []string {
	paths := make([]string, len(files))
	for i, file := range files {
		paths[i] = file.Rel(worktree.Tree)
	}
	return paths
}
