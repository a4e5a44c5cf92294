package inuse

import (
	"cmp"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/procs"
	"wtjanitor/scan"
)

// UseKind is the way in which a process uses a directory tree.
type UseKind uint8

const (
	// WorkingDirectory means that the process's working directory is in the tree.
	WorkingDirectory UseKind = iota
	// OpenFile means that the process has a file of the tree open or mapped.
	OpenFile
	// Argument means that a command-line argument contains a path in the tree.
	Argument
)

// ProcessUse is one process's use of a directory tree. It omits the process's
// arguments, which can contain secrets.
type ProcessUse struct {
	PID     int
	Program string
	Kind    UseKind
}

// fsmonitorSocketName is the socket that git's fsmonitor daemon creates in the admin directory.
const fsmonitorSocketName = "fsmonitor--daemon.ipc"

// searchScope is the set of files whose users are listed.
type searchScope struct {
	// root is the only directory that is searched for in arguments.
	root string
	// tree is the walk of root. It may be nil.
	tree *disk.Dir
	// containsPath filters the paths under root.
	containsPath func(path string) bool
	extraDirs    []string
}

func newWorktreeScope(w *scan.WorktreeSnapshot, extraDirs []string) searchScope {
	if !w.IsMain && w.AdminDir != "" {
		extraDirs = append(slices.Clone(extraDirs), w.AdminDir)
	}
	return searchScope{
		root:         w.Path,
		tree:         w.Tree,
		containsPath: func(path string) bool { return containsPath(w.Worktree, path) },
		extraDirs:    extraDirs,
	}
}

// ListProcesses returns the processes that use w, its admin directory if it is a linked
// worktree, or any of extraDirs. It omits git's fsmonitor daemon, and returns nil if s.Err is set.
func (s *Snapshot) ListProcesses(w *scan.WorktreeSnapshot, extraDirs ...string) []ProcessUse {
	agentPID := s.findInvokingAgent(w.LockReason)
	return s.listUses(newWorktreeScope(w, extraDirs), func(process procs.Process) bool {
		return !process.IsFsmonitor() && !s.isDescendant(process, agentPID)
	})
}

// ListProcessesIn is ListProcesses for the walked directory dir and extraDirs.
func (s *Snapshot) ListProcessesIn(dir *disk.Dir, extraDirs ...string) []ProcessUse {
	scope := searchScope{root: dir.Path(), tree: dir, containsPath: func(string) bool { return true }, extraDirs: extraDirs}
	return s.listUses(scope, func(process procs.Process) bool { return !process.IsFsmonitor() })
}

// HasFsmonitor reports whether git's fsmonitor daemon appears to watch w. The daemon holds
// no work, so it does not count as a use; git.Client.StopFsmonitor stops it.
func (s *Snapshot) HasFsmonitor(w *scan.WorktreeSnapshot) bool {
	// On Linux the daemon holds no path open, so only its socket shows which worktree it watches.
	return disk.Exists(filepath.Join(w.AdminDir, fsmonitorSocketName)) ||
		len(s.listUses(newWorktreeScope(w, nil), procs.Process.IsFsmonitor)) > 0
}

// listUses returns the strongest use of scope by each process that isSelected accepts.
func (s *Snapshot) listUses(scope searchScope, isSelected func(procs.Process) bool) []ProcessUse {
	if s.Err != nil {
		return nil
	}
	references := s.findReferences(scope)
	slices.SortFunc(references, func(a, b reference) int {
		return cmp.Or(cmp.Compare(a.processIndex, b.processIndex), cmp.Compare(a.kind, b.kind))
	})
	var uses []ProcessUse
	for _, use := range slices.Compact(references) {
		process := s.processes.Processes[use.processIndex]
		isListed := len(uses) > 0 && uses[len(uses)-1].PID == process.PID
		isOwnDirectory := use.kind == WorkingDirectory && s.caller != Unattended && s.processes.IsCaller(process.PID)
		if !isListed && !isOwnDirectory && isSelected(process) {
			uses = append(uses, ProcessUse{PID: process.PID, Program: process.Program, Kind: use.kind})
		}
	}
	return uses
}

func (s *Snapshot) findReferences(scope searchScope) []reference {
	index := s.getIndex()
	references := index.findInodesIn(scope.tree)
	for use, path := range index.findPathsUnder(scope.root) {
		if scope.containsPath(path) {
			references = append(references, use)
		}
	}
	for _, dir := range scope.extraDirs {
		for use := range index.findPathsUnder(dir) {
			references = append(references, use)
		}
	}
	for _, argument := range index.arguments {
		if slices.ContainsFunc(procs.FindPathsUnder(argument.text, scope.root), scope.containsPath) {
			references = append(references, argument.reference)
		}
	}
	return references
}
