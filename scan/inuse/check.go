package inuse

import (
	"context"
	"fmt"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/scan"
)

// ProcessError reports that a process uses the files.
type ProcessError struct{ Use ProcessUse }

func (e *ProcessError) Error() string {
	return fmt.Sprintf("in use by %s (pid %d)", e.Use.Program, e.Use.PID)
}

// ClaimError reports that an agent has a claim on the worktree.
type ClaimError struct{ Claim agent.Claim }

func (e *ClaimError) Error() string {
	switch e.Claim.Kind {
	case agent.Pinned:
		return "pinned by an agent"
	case agent.Working:
		return "in use by an agent"
	default:
		return fmt.Sprintf("unreadable agent state: %v", e.Claim.Err)
	}
}

// LockError reports that a running Claude Code process has locked the worktree.
type LockError struct {
	// Reason is the content of git's lock file.
	Reason string
}

func (e *LockError) Error() string { return "locked by " + e.Reason }

// CheckIdle returns nil if the files of w can be replaced now. Otherwise it returns
// s.Err, a *ProcessError, a *ClaimError or a *LockError. Pins and manual git locks
// protect a worktree from deletion without implying activity, so they pass.
func (s *Snapshot) CheckIdle(w *scan.WorktreeSnapshot, extraDirs ...string) error {
	if s.Err != nil {
		return s.Err
	}
	if uses := s.ListProcesses(w, extraDirs...); len(uses) > 0 {
		return &ProcessError{Use: uses[0]}
	}
	for _, claim := range s.ListClaims(w.Worktree) {
		if claim.Kind != agent.Pinned {
			return &ClaimError{Claim: claim}
		}
	}
	if _, _, isClaudeLock := agent.ParseClaudeLock(w.LockReason); isClaudeLock && s.HonorsLock(w) {
		return &LockError{Reason: w.LockReason}
	}
	return nil
}

// Target is what Recheck requires to be unused.
type Target struct {
	Worktree *scan.WorktreeSnapshot
	// Dirs, if not empty, limits the check to the processes that use these
	// directories. The rest of the worktree may then be in use, claimed or locked.
	Dirs   []*disk.Dir
	Caller Caller
	// RespectPins makes an agent's pin fail the check too. It has no effect with Dirs.
	RespectPins bool
}

// Recheck takes a new Snapshot and fails, with the errors of CheckIdle, if target
// is in use. It runs after files have been moved to quarantinedPaths, because open
// files and working directories follow a rename. If target.Dirs is set,
// quarantinedPaths[i] is the current path of target.Dirs[i].
func Recheck(ctx context.Context, target Target, quarantinedPaths []string) error {
	return Observe(ctx, target.Caller).Recheck(target, quarantinedPaths)
}

// Recheck is the function Recheck for a Snapshot that was taken after the quarantine, so that
// one process listing serves a batch of worktrees. The Snapshot's Caller replaces target.Caller.
func (s *Snapshot) Recheck(target Target, quarantinedPaths []string) error {
	if len(target.Dirs) > 0 {
		return s.checkDirsIdle(target.Dirs, quarantinedPaths)
	}
	if err := s.CheckIdle(target.Worktree, quarantinedPaths...); err != nil {
		return err
	}
	if target.RespectPins {
		if claims := s.ListClaims(target.Worktree.Worktree); len(claims) > 0 {
			return &ClaimError{Claim: claims[0]}
		}
	}
	return nil
}

func (s *Snapshot) checkDirsIdle(dirs []*disk.Dir, quarantinedPaths []string) error {
	if len(quarantinedPaths) != len(dirs) {
		return fmt.Errorf("recheck directories: got %d quarantined paths, expected %d", len(quarantinedPaths), len(dirs))
	}
	for i, dir := range dirs {
		if uses := s.ListProcessesIn(dir, quarantinedPaths[i]); len(uses) > 0 {
			return &ProcessError{Use: uses[0]}
		}
	}
	return s.Err
}
