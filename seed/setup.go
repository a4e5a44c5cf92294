package seed

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/scan"
)

// setupMarker exists in the admin directory of a new worktree until its post-checkout hook
// has run. If the process is killed, it tells the next one to finish the worktree.
const setupMarker = "wtjanitor-setup"

func isSetupPending(worktree *scan.Worktree) bool {
	return disk.Exists(filepath.Join(worktree.AdminDir, setupMarker))
}

// RunInstalls runs the frozen install for each of the result's Installs that has no
// trees and a supported manager, and returns the result with their outcomes. The
// programs write to output. The caller holds no lock, since they may run wtjanitor.
func (r Result) RunInstalls(ctx context.Context, output io.Writer) Result {
	r.Installs = slices.Clone(r.Installs)
	r.Errors = slices.Clone(r.Errors)
	for i, install := range r.Installs {
		if install.Refusal == nil || install.Lockfile.GetFrozenInstallArgs() == nil || ctx.Err() != nil {
			continue
		}
		if err := install.Lockfile.RunFrozenInstall(ctx, git.BuildUserEnvironment(), output); err != nil {
			r.Errors = append(r.Errors, err)
			continue
		}
		r.Installs[i].Refusal = nil
		r.Installs[i].WasRun = true
	}
	return r
}

// RunPostCheckout runs the repository's post-checkout hook in the worktree of result,
// unless that was complete before p was applied. The hook writes to output. The caller
// holds no lock, since the hook may run wtjanitor.
func (p *CreatePlan) RunPostCheckout(ctx context.Context, result Result, output io.Writer) error {
	worktree := result.Plan.Worktree
	if !isSetupPending(worktree.Worktree) {
		return nil
	}
	hookErr := p.caller.RunPostCheckout(ctx, p.Repo.Config, worktree.Path, worktree.Head, output)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	err := os.Remove(filepath.Join(worktree.AdminDir, setupMarker))
	if errors.Is(err, fs.ErrNotExist) {
		return hookErr
	}
	return errors.Join(hookErr, err)
}
