package agent

import (
	"slices"
	"sync"
)

// Claim is an agent's reason to keep a worktree, with its evidence.
type Claim struct {
	Kind   ClaimKind
	Source ClaimSource
	// JobName is set for a Pinned or Working claim of a ClaudeJob.
	JobName string
	// JobState is the job's "state" field, for a Working claim of a ClaudeJob.
	JobState string
	// PID is set for a Working claim of a ClaudeSession.
	PID int
	// Err is set for an Unreadable claim, and names the file.
	Err error
}

// ClaimKind is the reason for a claim.
type ClaimKind uint8

const (
	// Unreadable means that a state file that may refer to the worktree could not be read or decoded.
	Unreadable ClaimKind = iota
	// Pinned means that the user has pinned the job or thread.
	Pinned
	// Working means that a job is unfinished or a session is running.
	Working
)

// ClaimSource is the type of agent state that a claim comes from.
type ClaimSource uint8

const (
	// ClaudeJob is a Claude Code background job.
	ClaudeJob ClaimSource = iota
	// ClaudeSession is a Claude Code session.
	ClaudeSession
	// CodexThread is a Codex chat.
	CodexThread
)

// Claims is the content of the agents' state files at one point in time. It is safe for concurrent use.
type Claims struct {
	claudeClaims []claudeClaim
	sessionPIDs  map[int]bool
	// getCodexPins reads on its first call, so that only a Codex worktree pays for opening a database.
	getCodexPins func() ([]codexThread, error)
}

// IsRunningFunc reports whether pid is a process that started at startTime, which may be empty.
type IsRunningFunc func(pid int, startTime string) bool

// ReadClaims reads the agents' state files. It ignores the local sessions that isRunning rejects.
func ReadClaims(isRunning IsRunningFunc) *Claims {
	claims := &Claims{claudeClaims: readClaudeJobClaims(), sessionPIDs: map[int]bool{}, getCodexPins: sync.OnceValues(readCodexPins)}
	claims.addClaudeSessions(isRunning)
	return claims
}

// HasSessionFile reports whether a Claude Code session in this PID namespace has registered pid.
func (c *Claims) HasSessionFile(pid int) bool { return c.sessionPIDs[pid] }

// ListForWorktree returns the claims on one worktree. containsPath reports whether a path belongs to that worktree.
func (c *Claims) ListForWorktree(origin Origin, adminDir string, containsPath func(path string) bool) []Claim {
	var claims []Claim
	for _, claim := range c.claudeClaims {
		if slices.ContainsFunc(claim.paths, containsPath) || origin == Claude && claim.mayApplyTo(adminDir) {
			claims = append(claims, claim.Claim)
		}
	}
	if claim, found := c.findCodexClaim(origin, adminDir, containsPath); found {
		claims = append(claims, claim)
	}
	return claims
}
