// Package procs lists processes and the files that they use.
package procs

import (
	"errors"
	"iter"
	"os"
	"slices"
	"syscall"

	"wtjanitor/internal/disk"
)

// Process describes one process. Fields that the operating system hides from this user are empty.
type Process struct {
	PID       int
	ParentPID int
	Program   string
	Cwd       FileRef
	// Files lists the open files, the mapped files and the executable.
	Files []FileRef
	Args  []string
	// inputPipe and outputPipes identify the pipes of the standard streams, if they are known.
	inputPipe   string
	outputPipes []string
	// mounts is nil on a system without bind mounts.
	mounts *mountView
}

// addPipe records a pipe if descriptor is a standard stream. ownEnd and peerEnd identify its ends.
func (p *Process) addPipe(descriptor, ownEnd, peerEnd string) {
	switch {
	case descriptor == "0":
		p.inputPipe = ownEnd
	case (descriptor == "1" || descriptor == "2") && peerEnd != "":
		p.outputPipes = append(p.outputPipes, peerEnd)
	}
}

// FileRef identifies a file by its path or, where paths are unreliable, by its inode.
type FileRef struct {
	Path string
	ID   disk.ID
}

// Table is the processes at one point in time, excluding those that this process
// started and those with which another instance of this program only reads.
type Table struct {
	Processes []Process

	byPID        map[int]Process
	ancestorPIDs map[int]bool // includes this process
	pipelinePIDs map[int]bool
}

func newTable(all []Process) *Table {
	byPID := make(map[int]Process, len(all))
	for _, process := range all {
		byPID[process.PID] = process
	}
	self := byPID[os.Getpid()]
	table := &Table{byPID: byPID, ancestorPIDs: map[int]bool{}, pipelinePIDs: map[int]bool{}}
	table.addPipeReaders(self, all)
	for ancestor := range table.Lineage(self.PID) {
		table.ancestorPIDs[ancestor.PID] = true
	}
	for _, process := range all {
		if table.isHelper(process, self) {
			continue
		}
		isReader := process.isReadOnlyInstanceOf(self)
		if process.PID == self.PID || isReader {
			process.Files = nil
		}
		if table.ancestorPIDs[process.PID] || isReader {
			process.Args = nil // they contain the worktree's path because it is the command's argument
		}
		table.Processes = append(table.Processes, process)
	}
	return table
}

// Lineage yields the process with the given pid and then its ancestors, nearest first.
func (t *Table) Lineage(pid int) iter.Seq[Process] {
	return func(yield func(Process) bool) {
		process, found := t.byPID[pid]
		// The listing is not atomic, so a reused pid can form a cycle.
		for depth := 0; found && depth < len(t.byPID) && yield(process); depth++ {
			process, found = t.byPID[process.ParentPID]
		}
	}
}

// isHelper reports whether process is, or descends from, a subprocess that self started or a
// read-only git command of another instance. The parent PID is not sufficient: a shell that execs
// self makes its background jobs children of self. Between fork and exec, a child has its parent's program name.
func (t *Table) isHelper(process, self Process) bool {
	for ancestor := range t.Lineage(process.PID) {
		if t.ancestorPIDs[ancestor.PID] {
			return false
		}
		if ancestor.ParentPID == self.PID {
			return slices.Contains([]string{"git", "lsof", "ps", self.Program}, ancestor.getProgram())
		}
		parent := t.byPID[ancestor.ParentPID]
		isForked := ancestor.Program == parent.Program && slices.Equal(ancestor.Args, parent.Args)
		if parent.isInstanceOf(self) && (isForked || ancestor.isReadOnlyGit()) {
			return true
		}
	}
	return false
}

// addPipeReaders records the processes that read the output of writer, directly or transitively.
func (t *Table) addPipeReaders(writer Process, all []Process) {
	for _, reader := range all {
		if slices.Contains(writer.outputPipes, reader.inputPipe) && !t.pipelinePIDs[reader.PID] {
			t.pipelinePIDs[reader.PID] = true
			t.addPipeReaders(reader, all)
		}
	}
}

// IsCaller reports whether pid is this process, an ancestor, or a reader of its output.
func (t *Table) IsCaller(pid int) bool { return t.ancestorPIDs[pid] || t.pipelinePIDs[pid] }

// IsSelfOrAncestor reports whether pid is this process or one of its ancestors.
func (t *Table) IsSelfOrAncestor(pid int) bool { return t.ancestorPIDs[pid] }

// IsAlive reports whether a process with the given pid exists.
func IsAlive(pid int) bool {
	return pid > 0 && !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH)
}
