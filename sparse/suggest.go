package sparse

import (
	"context"
	"maps"
	"path"
	"slices"

	"wtjanitor/scan"
)

// Suggestion is a cone that covers the work of a branch.
type Suggestion struct {
	// Cone lists no directory if the branch has changed none.
	Cone Cone
	// Reasons has an entry for each of Cone.Dirs.
	Reasons map[string]Reason
	// Excluded is the files that are checked out now and are outside Cone.
	Excluded Totals
	// ManifestErrors are the manifests that could not be read, whose dependencies may be missing from Cone.
	ManifestErrors []error
	// UncommittedDirs are required but cannot be listed, because neither they nor an ancestor is committed.
	UncommittedDirs []string
	// ExcludedCargoMembers are outside Cone although a Cargo workspace lists them by name.
	ExcludedCargoMembers []string
}

// ReasonKind classifies a Reason.
type ReasonKind uint8

const (
	// ChangedByBranch means that the branch changed a file of the directory or package.
	ChangedByBranch ReasonKind = iota
	// RequiredByPackage means that the package in DependentDir depends on the directory.
	RequiredByPackage
	// AgentSettings means that the directory contains Claude Code's settings.
	AgentSettings
)

// Reason is why a directory is in a suggested cone.
type Reason struct {
	Kind ReasonKind
	// DependentDir is "." for the root package.
	DependentDir string
}

const claudeSettingsDir = ".claude"

// SuggestCone returns the directories that the branch of w has changed, and the workspace packages that those depend on.
// layout is that of the HEAD of w, and current is its cone.
func SuggestCone(ctx context.Context, w *scan.WorktreeSnapshot, layout *Layout, current Cone) (*Suggestion, error) {
	if w.Tree == nil {
		return nil, scan.ErrIncomplete
	}
	changedFiles, err := listBranchChanges(ctx, w)
	if err != nil {
		return nil, err
	}
	workspace, err := readWorkspace(ctx, w, layout)
	if err != nil {
		return nil, err
	}
	suggestion := &Suggestion{Reasons: map[string]Reason{}, ManifestErrors: workspace.manifestErrors}
	for _, file := range changedFiles {
		dir := path.Dir(file)
		if packageDir := workspace.FindEnclosingPackage(dir); packageDir != "." {
			dir = packageDir
		}
		if dir != "." {
			suggestion.Reasons[dir] = Reason{Kind: ChangedByBranch}
		}
	}
	if len(suggestion.Reasons) == 0 {
		return suggestion, nil
	}
	suggestion.addDependencies(workspace, layout)
	if _, isListed := suggestion.Reasons[claudeSettingsDir]; !isListed && layout.HasDir(claudeSettingsDir) {
		suggestion.Reasons[claudeSettingsDir] = Reason{Kind: AgentSettings}
	}
	suggestion.replaceUncommittedDirs(w, layout)
	suggestion.Cone = NewCone(slices.Collect(maps.Keys(suggestion.Reasons)))
	suggestion.Excluded = sumFiles(layout.listDifference(current, suggestion.Cone))
	suggestion.ExcludedCargoMembers = slices.DeleteFunc(workspace.CargoMembers, suggestion.Cone.ContainsDir)
	return suggestion, nil
}

// addDependencies adds the transitive dependencies of the listed directories and of the root package.
func (s *Suggestion) addDependencies(workspace *workspace, layout *Layout) {
	queue := append(slices.Sorted(maps.Keys(s.Reasons)), ".")
	for i := 0; i < len(queue); i++ {
		for _, dependency := range workspace.Dependencies[queue[i]] {
			if _, isListed := s.Reasons[dependency]; !isListed && dependency != "." && layout.HasDir(dependency) {
				s.Reasons[dependency] = Reason{Kind: RequiredByPackage, DependentDir: queue[i]}
				queue = append(queue, dependency)
			}
		}
	}
}

// replaceUncommittedDirs replaces each new directory with its nearest committed ancestor,
// because only a committed directory can be listed.
func (s *Suggestion) replaceUncommittedDirs(w *scan.WorktreeSnapshot, layout *Layout) {
	for _, dir := range slices.Sorted(maps.Keys(s.Reasons)) {
		committedDir := dir
		for !layout.HasDir(committedDir) {
			committedDir = path.Dir(committedDir)
		}
		reason := s.Reasons[dir]
		delete(s.Reasons, dir)
		if committedDir != "." {
			s.Reasons[committedDir] = reason
		} else if w.Tree.DirAtPath(dir) != nil {
			s.UncommittedDirs = append(s.UncommittedDirs, dir)
		}
	}
}

// listBranchChanges returns the files, committed or not, that changed since the merge base with the default branch.
func listBranchChanges(ctx context.Context, w *scan.WorktreeSnapshot) ([]string, error) {
	files := slices.Concat(w.ChangedPaths, w.UntrackedPaths)
	defaultTip, err := w.Repo.ResolveDefaultTip(ctx)
	if err != nil || defaultTip == "" {
		return files, err
	}
	mergeBase, err := w.Git().FindMergeBase(ctx, w.Head, defaultTip)
	if err != nil || mergeBase == "" || mergeBase == w.Head {
		return files, err
	}
	diffs, err := w.Git().DiffCommits(ctx, []string{w.Head + " " + mergeBase})
	if err != nil {
		return nil, err
	}
	return slices.AppendSeq(files, maps.Keys(diffs[0])), nil
}
