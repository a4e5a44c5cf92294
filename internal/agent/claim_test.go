package agent_test

import (
	"runtime"
	"strconv"
	"strings"
	"testing"

	"wtjanitor/internal/agent"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestClaimsContainEvidence(t *testing.T) {
	const (
		jobPath       = ".claude/jobs/fix/state.json"
		markerPath    = "admin/codex-thread.json"
		codexPinsPath = ".codex/.codex-global-state.json"
		codexPins     = `{"pinned-thread-ids": ["t1"]}`
		livePID       = 42
	)
	for name, testCase := range map[string]struct {
		files    map[string]string
		expected []agent.Claim
	}{
		"finished job": {files: map[string]string{jobPath: `{"cwd": "/worktree", "state": "done"}`}},
		"pinned unfinished job": {
			files: map[string]string{jobPath: `{"cwd": "/worktree", "state": "blocked"}`, ".claude/jobs/pins.json": `["fix"]`},
			expected: []agent.Claim{
				{Kind: agent.Pinned, Source: agent.ClaudeJob, JobName: "fix"},
				{Kind: agent.Working, Source: agent.ClaudeJob, JobName: "fix", JobState: "blocked"},
			},
		},
		"live and exited sessions": {
			files:    map[string]string{".claude/sessions/42.json": `{"cwd": "/worktree"}`, ".claude/sessions/43.json": `{"cwd": "/worktree"}`},
			expected: []agent.Claim{{Kind: agent.Working, Source: agent.ClaudeSession, PID: livePID}},
		},
		"job that names its worktree": {
			files:    map[string]string{jobPath: `{"cwd": "/main", "worktreePath": "/worktree", "state": "blocked"}`},
			expected: []agent.Claim{{Kind: agent.Working, Source: agent.ClaudeJob, JobName: "fix", JobState: "blocked"}},
		},
		"resumed job": {
			files:    map[string]string{jobPath: `{"cwd": "/worktree", "state": "done", "tempo": "active"}`},
			expected: []agent.Claim{{Kind: agent.Working, Source: agent.ClaudeJob, JobName: "fix", JobState: "active"}},
		},
		"truncated job that names its worktree": {
			files:    map[string]string{jobPath: `{"cwd": "/main", "worktreePath": "/worktree", "sta`},
			expected: []agent.Claim{{Kind: agent.Unreadable, Source: agent.ClaudeJob, Err: cmpopts.AnyError}},
		},
		"session whose pid was reused": {files: map[string]string{".claude/sessions/42.json": `{"cwd": "/worktree", "procStart": "1"}`}},
		"exited session of this system": {
			files: map[string]string{".claude/sessions/43.json": `{"cwd": "/worktree", "pidDomain": "` + runtime.GOOS + `"}`},
		},
		"session in another PID namespace": {
			files:    map[string]string{".claude/sessions/43.json": `{"cwd": "/worktree", "pidDomain": "linux::pid:[1]"}`},
			expected: []agent.Claim{{Kind: agent.Working, Source: agent.ClaudeSession, PID: 43}},
		},
		"truncated job of another worktree": {files: map[string]string{jobPath: `{"cwd": "/other", "sta`}},
		"truncated job without cwd": {
			files:    map[string]string{jobPath: `{"cw`},
			expected: []agent.Claim{{Kind: agent.Unreadable, Source: agent.ClaudeJob, Err: cmpopts.AnyError}},
		},
		"unpinned thread": {files: map[string]string{markerPath: `{"ownerThreadId": "t2"}`, codexPinsPath: codexPins}},
		"pinned thread": {
			files:    map[string]string{markerPath: `{"ownerThreadId": "t1"}`, codexPinsPath: codexPins},
			expected: []agent.Claim{{Kind: agent.Pinned, Source: agent.CodexThread}},
		},
		"marker without thread ID": {
			files:    map[string]string{markerPath: `{}`, codexPinsPath: codexPins},
			expected: []agent.Claim{{Kind: agent.Unreadable, Source: agent.CodexThread, Err: cmpopts.AnyError}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			home := createHome(t, testCase.files)
			claims := agent.ReadClaims(func(pid int, startTime string) bool { return pid == livePID && startTime != "1" })
			actual := claims.ListForWorktree(agent.Claude, home+"/admin", func(path string) bool { return path == "/worktree" })
			if diff := cmp.Diff(testCase.expected, actual, cmpopts.EquateErrors()); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
		})
	}
}

func FuzzLockReason(f *testing.F) {
	f.Add("claude agent fix (pid 1) (pid 42 start 99)")
	f.Add("do not remove: claude session x (pid 42)")
	f.Fuzz(func(t *testing.T, reason string) {
		pid, _, isClaudeLock := agent.ParseClaudeLock(reason)
		hasPrefix := strings.HasPrefix(strings.TrimSpace(reason), "claude ")
		if isClaudeLock && (pid <= 0 || !hasPrefix || !strings.Contains(reason, strconv.Itoa(pid))) {
			t.Errorf("%q was parsed as a Claude Code lock with pid %d", reason, pid)
		}
	})
}
