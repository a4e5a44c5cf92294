// Package inuse determines which processes and agents use a worktree.
package inuse

import (
	"context"
	"os"
	"sync"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/procs"
	"wtjanitor/scan"
)

// Caller selects which of the invoker's own uses of a worktree are ignored.
type Caller uint8

const (
	// Unattended callers name no worktree, so even their own working directory counts as a use.
	Unattended Caller = iota
	// Explicit callers name the worktree, so the working directories of this
	// process, its ancestors and its pipeline are ignored.
	Explicit
	// Hook callers are run by the agent that owns the worktree, so that agent's
	// lock, session and subprocesses, such as MCP servers, are ignored too.
	Hook
)

// Snapshot is the process table and the agents' state at one point in time.
// It is immutable and safe for concurrent use.
type Snapshot struct {
	// Err is set if processes could not be listed. No worktree is then known to be idle.
	Err error

	processes *procs.Table
	getIndex  func() *processIndex
	claims    *agent.Claims
	caller    Caller
}

// Observe lists the processes and reads the agents' state files.
func Observe(ctx context.Context, caller Caller) *Snapshot {
	s := &Snapshot{caller: caller}
	s.processes, s.Err = procs.List(ctx)
	s.getIndex = sync.OnceValue(func() *processIndex { return buildProcessIndex(s.processes) })
	s.claims = agent.ReadClaims(func(pid int, startTime string) bool {
		return !s.isInvokingAgent(pid) && procs.IsRunning(pid, startTime)
	})
	return s
}

// AsExplicit returns the observation of an Unattended caller as an Explicit caller would have made it.
func (s *Snapshot) AsExplicit() *Snapshot {
	explicit := *s
	explicit.caller = Explicit
	return &explicit
}

// findInvokingAgent returns the pid of the nearest ancestor that is Claude Code, or 0 if there is none
// or the caller is not Hook. Any other ancestor may be a terminal, whose descendants are the user's.
func (s *Snapshot) findInvokingAgent(lockReason string) int {
	if s.caller != Hook || s.Err != nil {
		return 0
	}
	lockPID, _, _ := agent.ParseClaudeLock(lockReason)
	for ancestor := range s.processes.Lineage(os.Getppid()) {
		if ancestor.PID == lockPID || ancestor.IsClaudeCode() || s.claims.HasSessionFile(ancestor.PID) {
			return ancestor.PID
		}
	}
	return 0
}

// isDescendant reports whether process has the pid ancestorPID or descends from it.
func (s *Snapshot) isDescendant(process procs.Process, ancestorPID int) bool {
	for ancestor := range s.processes.Lineage(process.PID) {
		if ancestor.PID == ancestorPID {
			return true
		}
	}
	return false
}

// isInvokingAgent reports whether pid is an ancestor that runs this process as a hook.
func (s *Snapshot) isInvokingAgent(pid int) bool {
	return s.caller == Hook && s.Err == nil && s.processes.IsSelfOrAncestor(pid)
}

// ListClaims returns the agents' claims on w, which may be missing or not walked.
func (s *Snapshot) ListClaims(w *scan.Worktree) []agent.Claim {
	return s.claims.ListForWorktree(w.Origin, w.AdminDir, func(path string) bool { return containsPath(w, path) })
}

// HonorsLock reports whether w has a git lock that is in effect. Only Claude
// Code's own lock can be stale, after its process has exited.
func (s *Snapshot) HonorsLock(w *scan.WorktreeSnapshot) bool {
	if !w.IsLocked {
		return false
	}
	pid, startTime, isClaudeLock := agent.ParseClaudeLock(w.LockReason)
	return !isClaudeLock || procs.IsRunning(pid, startTime) && !s.isInvokingAgent(pid)
}

// containsPath reports whether path is in w and not in a worktree nested in w.
func containsPath(w *scan.Worktree, path string) bool {
	return disk.IsWithin(path, w.Path) && w.Repo.FindWorktreeContaining(path) == w
}
