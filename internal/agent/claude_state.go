package agent

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/paths"
	"wtjanitor/internal/textfile"
)

// The functions of this file open only the files that they need by name,
// because the same directories contain credentials.

func getClaudeHome() string { return paths.GetEnvDirectory("CLAUDE_CONFIG_DIR", ".claude") }

// claudeClaim applies to the worktrees that contain any of paths.
type claudeClaim struct {
	Claim
	paths []string
	// isTruncated is set if the file may have named a worktree in a part that could not be read.
	isTruncated bool
}

// mayApplyTo reports whether the claim may concern a Claude Code worktree that it does not name:
// any, if it has no path, or one of the repository in which a truncated job started.
func (c claudeClaim) mayApplyTo(adminDir string) bool {
	checkout, _, _ := strings.Cut(adminDir, "/.git/worktrees/")
	return len(c.paths) == 0 || c.isTruncated && disk.IsWithin(c.paths[0], checkout)
}

func newUnreadableClaim(source ClaimSource, err error, state claudeState) claudeClaim {
	return claudeClaim{Kind: Unreadable, Source: source, Err: err, paths: state.listPaths()}
}

var finishedJobStates = []string{"done", "failed", "stopped"}

// activeTempo marks a job that is running a turn, even if its state still describes the last one.
const activeTempo = "active"

func readClaudeJobClaims() []claudeClaim {
	var claims []claudeClaim
	jobsDir := filepath.Join(getClaudeHome(), "jobs")
	var pinnedNames []string
	_, pinsErr := readStateFile(filepath.Join(jobsDir, "pins.json"), &pinnedNames)
	jobs, err := os.ReadDir(jobsDir)
	if err != nil && !isNotFound(err) {
		claims = append(claims, newUnreadableClaim(ClaudeJob, err, claudeState{}))
	}
	for _, job := range jobs {
		state, found, err := readClaudeState(filepath.Join(jobsDir, job.Name(), "state.json"))
		if err != nil {
			claim := newUnreadableClaim(ClaudeJob, err, state)
			claim.isTruncated = state.WorktreePath == ""
			claims = append(claims, claim)
			continue
		}
		if !found {
			continue
		}
		if pinsErr != nil {
			claims = append(claims, newUnreadableClaim(ClaudeJob, pinsErr, state))
		} else if slices.Contains(pinnedNames, job.Name()) {
			claims = append(claims, claudeClaim{Kind: Pinned, Source: ClaudeJob, JobName: job.Name(), paths: state.listPaths()})
		}
		if jobState, isUnfinished := state.getUnfinishedState(); isUnfinished {
			claim := Claim{Kind: Working, Source: ClaudeJob, JobName: job.Name(), JobState: jobState}
			claims = append(claims, claudeClaim{Claim: claim, paths: state.listPaths()})
		}
	}
	return claims
}

func (c *Claims) addClaudeSessions(isRunning IsRunningFunc) {
	sessionsDir := filepath.Join(getClaudeHome(), "sessions")
	sessions, err := os.ReadDir(sessionsDir)
	if err != nil && !isNotFound(err) {
		c.claudeClaims = append(c.claudeClaims, newUnreadableClaim(ClaudeSession, err, claudeState{}))
	}
	for _, session := range sessions {
		stem, isJSON := strings.CutSuffix(session.Name(), ".json")
		pid, err := strconv.Atoi(stem)
		if !isJSON || err != nil {
			continue
		}
		state, found, err := readClaudeState(filepath.Join(sessionsDir, session.Name()))
		// The pid of a session in a container or on another machine cannot be checked, so it counts as running.
		isLocal := !isForeignPIDDomain(state.PIDDomain)
		c.sessionPIDs[pid] = isLocal
		switch {
		case !found || isLocal && !isRunning(pid, state.ProcStart):
		case err != nil:
			c.claudeClaims = append(c.claudeClaims, newUnreadableClaim(ClaudeSession, err, state))
		default:
			c.claudeClaims = append(c.claudeClaims, claudeClaim{Kind: Working, Source: ClaudeSession, PID: pid, paths: state.listPaths()})
		}
	}
}

// isForeignPIDDomain reports whether a session's pidDomain, which is "darwin" or
// "linux:MACHINE_ID:pid:[INODE]", names another system or PID namespace. Its parts may be empty.
func isForeignPIDDomain(domain string) bool {
	if domain == "" {
		return false
	}
	platform, remainder, _ := strings.Cut(domain, ":")
	machineID, namespace, _ := strings.Cut(remainder, ":")
	ownMachineID, _ := os.ReadFile("/etc/machine-id") // a value that is absent is not compared
	ownNamespace, _ := os.Readlink("/proc/self/ns/pid")
	isDifferent := func(value, ownValue string) bool { return value != "" && ownValue != "" && value != ownValue }
	return platform != runtime.GOOS || isDifferent(machineID, strings.TrimSpace(string(ownMachineID))) || isDifferent(namespace, ownNamespace)
}

// claudeState has the fields of job files and of session files.
type claudeState struct {
	Cwd string `json:"cwd"`
	// WorktreePath is where a job works, while Cwd stays the directory in which it started.
	WorktreePath string `json:"worktreePath"`
	State        string `json:"state"`
	Tempo        string `json:"tempo"`
	ProcStart    string `json:"procStart"`
	PIDDomain    string `json:"pidDomain"`
}

func (s claudeState) getUnfinishedState() (state string, isUnfinished bool) {
	if !slices.Contains(finishedJobStates, s.State) {
		return s.State, true
	}
	return s.Tempo, s.Tempo == activeTempo
}

// listPaths returns the directories that the file names, with symlinks resolved.
func (s claudeState) listPaths() []string {
	var resolved []string
	for _, path := range []string{s.Cwd, s.WorktreePath} {
		if path != "" {
			resolved = append(resolved, disk.ResolvePath(path))
		}
	}
	return resolved
}

// readClaudeState reads a job or session file. With an error it still returns the fields that
// the truncated or invalid text contains, so that the file blocks only the worktrees that it may refer to.
func readClaudeState(path string) (state claudeState, found bool, err error) {
	found, err = readStateFile(path, &state)
	if err == nil {
		return state, found, nil
	}
	text, _ := textfile.Read(path) // err already reports the file
	findField := func(name, prefix string) string {
		if match := regexp.MustCompile(`"` + name + `"\s*:\s*"(` + prefix + `[^"\\]*)"`).FindSubmatch(text); match != nil {
			return string(match[1])
		}
		return ""
	}
	state = claudeState{Cwd: findField("cwd", "/"), WorktreePath: findField("worktreePath", "/"), PIDDomain: findField("pidDomain", "")}
	return state, found, err
}

var claudeLockPattern = regexp.MustCompile(`^claude (?:agent|session) .+ \(pid (\d{1,9})(?: start ([^()]+))?\)$`)

// ParseClaudeLock returns the process that a git lock reason names, if Claude
// Code wrote the reason. startTime is empty if reason contains no start time.
func ParseClaudeLock(reason string) (pid int, startTime string, isClaudeLock bool) {
	match := claudeLockPattern.FindStringSubmatch(strings.TrimSpace(reason))
	if match == nil {
		return 0, "", false
	}
	pid, err := strconv.Atoi(match[1])
	return pid, match[2], err == nil && pid > 0
}
