package view

import (
	"errors"
	"fmt"

	"wtjanitor/internal/agent"
	"wtjanitor/scan/inuse"
)

func describeInUseError(err error) (string, bool) {
	if processErr, ok := errors.AsType[*inuse.ProcessError](err); ok {
		return describeProcessUse(processErr.Use), true
	}
	if claimErr, ok := errors.AsType[*inuse.ClaimError](err); ok {
		return describeClaim(claimErr.Claim), true
	}
	if lockErr, ok := errors.AsType[*inuse.LockError](err); ok {
		return "locked by " + lockErr.Reason, true
	}
	return "", false
}

func describeProcessUse(use inuse.ProcessUse) string {
	predicate := map[inuse.UseKind]string{
		inuse.WorkingDirectory: "is running in it",
		inuse.OpenFile:         "has a file open in it",
		inuse.Argument:         "was started with a path in it",
	}[use.Kind]
	return fmt.Sprintf("%s (pid %d) %s", use.Program, use.PID, predicate)
}

func describeClaim(claim agent.Claim) string {
	switch {
	case claim.Kind == agent.Unreadable:
		return claim.Err.Error()
	case claim.Source == agent.CodexThread:
		return "its Codex chat is pinned"
	case claim.Source == agent.ClaudeSession:
		return fmt.Sprintf("Claude Code session, pid %d", claim.PID)
	case claim.Kind == agent.Pinned:
		return fmt.Sprintf("Claude Code job %s is pinned", claim.JobName)
	default:
		return fmt.Sprintf("Claude Code job %s is unfinished (%s)", claim.JobName, claim.JobState)
	}
}
