package view

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/dedupe"
	"wtjanitor/internal/term"
	"wtjanitor/seed"
)

// SeedDocument is the result of seed and of new.
type SeedDocument struct {
	Header
	Path      string `json:"path"`
	Branch    string `json:"branch"`
	IsCreated bool   `json:"created"`
	// CopiedPaths lists the included files and the hooks directory.
	CopiedPaths []string `json:"copied"`
	// Skipped lists what .worktreeinclude matches and was not copied.
	Skipped []SkippedInclude `json:"skipped"`
	Trees   []SeededTree     `json:"trees"`
	// UnpackedPaths lists the worktree's own packed artifacts that were brought back.
	UnpackedPaths []string `json:"unpacked"`
	// Submodules lists the submodules that were checked out.
	Submodules []string `json:"submodules"`
	// Installed lists the frozen installs that ran and succeeded.
	Installed []CompletedInstall `json:"installed"`
	// WrittenBytes is the size of the copies that are not reflinks.
	WrittenBytes    int64            `json:"written_bytes"`
	PendingCommands []PendingCommand `json:"to_run"`

	mode dedupe.Mode
}

// SeededTree is a dependency tree that was copied or linked.
type SeededTree struct {
	// Path is relative to the worktree root.
	Path           string `json:"path"`
	SourceWorktree string `json:"from"`
	// IsFromStore means that the tree was extracted from the store, and SourceWorktree may no longer exist.
	IsFromStore bool `json:"stored"`
}

// SkippedInclude is a path that .worktreeinclude matches, and why it is not copied.
type SkippedInclude struct {
	Path   string `json:"path"`
	Reason string `json:"reason"`
}

var skipDescriptions = map[seed.SkipReason]string{
	seed.SkipArtifact:      "a tool generates it, and a copy can be stale or bound to its path",
	seed.SkipSpecialFile:   "it is not a regular file or a symlink",
	seed.SkipMissingParent: "its directory is not checked out here",
}

// CompletedInstall is a package manager's command that succeeded in Dir.
type CompletedInstall struct {
	Command string `json:"command"`
	Dir     string `json:"dir"`
}

// PendingCommand is a command that the user has to run after seeding.
type PendingCommand struct {
	Command string `json:"command"`
	Dir     string `json:"dir"`
	Reason  string `json:"reason"`
}

// NewSeedDocument describes what seeding did, after the artifacts at unpackedPaths were unpacked.
func NewSeedDocument(result seed.Result, unpackedPaths []string) *SeedDocument {
	worktree := result.Plan.Worktree
	d := &SeedDocument{
		Path:            worktree.Path,
		Branch:          worktree.Branch,
		CopiedPaths:     cloneNonNil(result.CopiedPaths),
		Trees:           []SeededTree{},
		UnpackedPaths:   cloneNonNil(unpackedPaths),
		Submodules:      []string{},
		Installed:       []CompletedInstall{},
		WrittenBytes:    result.WrittenBytes,
		PendingCommands: []PendingCommand{},
		mode:            result.Plan.Options.Mode,
	}
	d.Skipped = cloneNonNil(mapSlice(result.Skipped, func(skipped seed.SkippedPath) SkippedInclude {
		return SkippedInclude{Path: skipped.Path, Reason: skipDescriptions[skipped.Reason]}
	}))
	d.addSubmodules(result.Submodules)
	for _, install := range result.Installs {
		if install.WasRun {
			command := strings.Join(install.Lockfile.GetFrozenInstallArgs(), " ")
			d.Installed = append(d.Installed, CompletedInstall{Command: command, Dir: filepath.Join(worktree.Path, install.Dir)})
		}
		for _, tree := range install.Trees {
			d.Trees = append(d.Trees, SeededTree{Path: tree.RelativePath, SourceWorktree: tree.Worktree.Path})
		}
		if extracted := install.Extracted; extracted != nil {
			for _, treePath := range extracted.TreePaths {
				d.Trees = append(d.Trees, SeededTree{Path: treePath, SourceWorktree: extracted.Source.WorktreePath, IsFromStore: true})
			}
		}
		d.PendingCommands = append(d.PendingCommands, listPendingCommands(install, worktree.Path)...)
	}
	return d
}

func listPendingCommands(install seed.Install, worktreePath string) []PendingCommand {
	if install.Refusal != nil {
		command := install.Kind.Ecosystem.DefaultCommand
		if manager := install.Lockfile.Manager; manager != nil {
			command = manager.InstallCommand
		}
		reason := "dependencies were not copied: " + DescribeError(install.Refusal)
		return []PendingCommand{{Command: command, Dir: filepath.Join(worktreePath, install.Dir), Reason: reason}}
	}
	return mapSlice(install.Scripts, func(script seed.Script) PendingCommand {
		const reason = "an install would have run this script"
		return PendingCommand{Command: script.FormatCommand(), Dir: filepath.Join(worktreePath, script.Dir), Reason: reason}
	})
}

// IsEmpty reports whether PrintText would print nothing.
func (d *SeedDocument) IsEmpty() bool {
	return len(d.UnpackedPaths)+len(d.CopiedPaths)+len(d.Skipped)+len(d.Trees)+len(d.Installed)+len(d.PendingCommands) == 0
}

var seedVerbs = map[dedupe.Mode]string{dedupe.Reflink: "Cloned", dedupe.Hardlink: "Hard linked", dedupe.Symlink: "Symlinked"}

// PrintText lists what was copied, and the pending commands.
func (d *SeedDocument) PrintText(out *term.Stream) {
	if len(d.UnpackedPaths) > 0 {
		out.PrintParagraph(0, "Unpacked %s.", FormatList(d.UnpackedPaths))
	}
	if len(d.CopiedPaths) > 0 {
		out.PrintParagraph(0, "Copied %s.", FormatList(d.CopiedPaths))
	}
	d.printSkipped(out)
	for _, tree := range d.Trees {
		if tree.IsFromStore {
			out.PrintLine("Extracted %s from the stored copy of %s.", tree.Path, formatPath(tree.SourceWorktree))
		} else {
			out.PrintLine("%s %s from %s.", seedVerbs[d.mode], tree.Path, formatPath(tree.SourceWorktree))
		}
	}
	if d.WrittenBytes > 0 && slices.ContainsFunc(d.Trees, func(tree SeededTree) bool { return !tree.IsFromStore }) {
		out.PrintParagraph(0, "Without reflinks, the plain copies took %s.", formatSize(d.WrittenBytes))
	}
	if len(d.Submodules) > 0 {
		out.PrintParagraph(0, "Checked out submodules: %s.", FormatList(d.Submodules))
	}
	for _, install := range d.Installed {
		out.PrintLine("Ran %s in %s.", install.Command, formatPath(install.Dir))
	}
	for _, pending := range d.PendingCommands {
		out.PrintParagraph(0, "Still to run (%s):", pending.Reason)
		out.PrintLine("  %s", term.Bold.Apply(formatCommandIn(pending.Dir, pending.Command)))
	}
}

// printSkipped prints one paragraph for each reason.
func (d *SeedDocument) printSkipped(out *term.Stream) {
	pathsByReason := map[string][]string{}
	for _, skipped := range d.Skipped {
		pathsByReason[skipped.Reason] = append(pathsByReason[skipped.Reason], skipped.Path)
	}
	for _, reason := range slices.Sorted(maps.Keys(pathsByReason)) {
		out.PrintParagraph(0, "Not copied, although .worktreeinclude lists it (%s): %s.", reason, FormatList(pathsByReason[reason]))
	}
}

// PrintNothingToSeed prints the message for an empty SeedDocument.
func PrintNothingToSeed(out *term.Stream) { out.PrintLine("There is nothing to seed.") }
