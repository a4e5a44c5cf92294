package scan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/git"
)

// Worktree is one checkout of a repository, as git lists it. It is immutable after Open.
type Worktree struct {
	Repo     *Repository
	Path     string
	AdminDir string // the git directory itself, for the main checkout
	Branch   string // empty if HEAD is detached
	Head     string // empty on an unborn branch
	IsMain   bool
	Origin   agent.Origin // empty for the main checkout
	Missing  MissingReason
	// IsOrphan marks a directory that git does not list. It is not in Repo.Worktrees, has no
	// Head, and its AdminDir cannot exist. Only its artifacts may be changed.
	IsOrphan bool

	headTreeID string
}

// MissingReason says why a worktree's directory and admin directory do not refer to each other.
type MissingReason uint8

const (
	// NotMissing is the zero value: the worktree is present.
	NotMissing MissingReason = iota
	// MissingGitdirFile means that the admin directory has no readable gitdir file.
	MissingGitdirFile
	// MissingDirectory means that the directory was deleted or moved, or is not mounted.
	MissingDirectory
	// MissingBackLink means that the directory's .git file does not name the admin directory.
	MissingBackLink
)

// MissingError reports an operation on a missing worktree.
type MissingError struct {
	Path   string
	Reason MissingReason
}

func (e *MissingError) Error() string { return fmt.Sprintf("worktree %s is missing", e.Path) }

// ErrHeadMoved is returned by VerifyHead.
var ErrHeadMoved = errors.New("HEAD has moved")

// Git returns a client that runs in the worktree or, if its directory is absent, in its admin directory.
func (w *Worktree) Git() git.Client {
	if w.Missing == MissingDirectory {
		return git.Client{GitDir: w.AdminDir}
	}
	return git.Client{GitDir: w.AdminDir, WorkTree: w.Path}
}

// ReadIndex returns the worktree's index, which compares paths as the repository is configured to.
func (w *Worktree) ReadIndex(ctx context.Context) (git.Index, error) {
	index, err := w.Git().ReadIndex(ctx, w.Repo.Config.GetObjectFormat())
	return index.WithFolding(w.Repo.Config.GetFolding()), err
}

// IsMissing reports whether the worktree has a MissingReason.
func (w *Worktree) IsMissing() bool { return w.Missing != NotMissing }

// CheckPresent returns a *MissingError if the worktree is missing.
func (w *Worktree) CheckPresent() error {
	if w.IsMissing() {
		return &MissingError{Path: w.Path, Reason: w.Missing}
	}
	return nil
}

// GetLabel returns a short name for the worktree. Some agents name every worktree
// after the repository, so such a label includes the parent directory.
func (w *Worktree) GetLabel() string {
	name := filepath.Base(w.Path)
	if !w.IsMain && name == w.Repo.GetName() {
		return filepath.Base(filepath.Dir(w.Path)) + "/" + name
	}
	return name
}

// VerifyHead returns ErrHeadMoved unless HEAD still resolves to w.Head. It uses
// only the common git directory, so it works while the worktree is quarantined.
func (w *Worktree) VerifyHead(ctx context.Context) error {
	return w.Repo.VerifyHeads(ctx, []*Worktree{w})[0]
}

// VerifyHeads returns the result of VerifyHead for each of worktrees, from one git process.
func (r *Repository) VerifyHeads(ctx context.Context, worktrees []*Worktree) []error {
	revisions := make([]string, len(worktrees))
	for i, w := range worktrees {
		revisions[i] = w.getHeadRevision() + "^{commit}"
	}
	heads, err := r.Git.ResolveRevisions(ctx, revisions...)
	errs := make([]error, len(worktrees))
	for i, w := range worktrees {
		if err != nil || heads[i] != w.Head {
			errs[i] = errors.Join(ErrHeadMoved, err)
		}
	}
	return errs
}

// getHeadRevision returns the name of the worktree's HEAD in the common git directory.
func (w *Worktree) getHeadRevision() string {
	if w.IsMain {
		return "HEAD"
	}
	return "worktrees/" + filepath.Base(w.AdminDir) + "/HEAD"
}
