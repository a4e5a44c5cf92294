package inuse

import (
	"iter"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/procs"
)

// reference is one process's use of one file.
type reference struct {
	// processIndex is the position in procs.Table.Processes.
	processIndex int
	kind         UseKind
}

// pathReference is a reference by path or, for the kind Argument, by a text that contains paths.
type pathReference struct {
	reference
	text string
}

// processIndex finds the users of a directory without reading every process's files,
// so that one listing can serve many worktrees.
type processIndex struct {
	// paths is sorted by text.
	paths     []pathReference
	arguments []pathReference
	inodes    map[disk.ID][]reference
}

func buildProcessIndex(table *procs.Table) *processIndex {
	index := &processIndex{inodes: map[disk.ID][]reference{}}
	var resolver procs.ArgumentResolver
	for i, process := range table.Processes {
		index.addFile(process, process.Cwd, reference{processIndex: i, kind: WorkingDirectory})
		for _, file := range process.Files {
			index.addFile(process, file, reference{processIndex: i, kind: OpenFile})
		}
		for _, spelling := range resolver.ListSpellings(process) {
			index.arguments = append(index.arguments, pathReference{processIndex: i, kind: Argument, text: spelling})
		}
	}
	slices.SortFunc(index.paths, func(a, b pathReference) int { return strings.Compare(a.text, b.text) })
	return index
}

func (x *processIndex) addFile(process procs.Process, file procs.FileRef, use reference) {
	if file.ID != (disk.ID{}) {
		x.inodes[file.ID] = append(x.inodes[file.ID], use)
	}
	x.paths = append(x.paths, pathReference{reference: use, text: file.Path})
	for _, alias := range process.ListAliases(file.Path) {
		x.paths = append(x.paths, pathReference{reference: use, text: alias})
	}
}

// findPathsUnder yields the references to dir and to the paths below it, each with its path.
func (x *processIndex) findPathsUnder(dir string) iter.Seq2[reference, string] {
	return func(yield func(reference, string) bool) {
		start, _ := slices.BinarySearchFunc(x.paths, dir, func(entry pathReference, dir string) int {
			return strings.Compare(entry.text, dir)
		})
		for _, entry := range x.paths[start:] {
			if !strings.HasPrefix(entry.text, dir) || disk.IsWithin(entry.text, dir) && !yield(entry.reference, entry.text) {
				return
			}
		}
	}
}

// findInodesIn returns the references by inode to the entries of tree, which may be nil.
// It omits hard-linked files, which may have been opened through another link.
func (x *processIndex) findInodesIn(tree *disk.Dir) []reference {
	if len(x.inodes) == 0 || tree == nil {
		return nil
	}
	var references []reference
	for dir := range tree.AllDirs() {
		if dir.WasEntered() {
			references = append(references, x.inodes[disk.ID{Dev: dir.Dev, Ino: dir.Ino}]...)
		}
		for file := range dir.Files() {
			if file.LinkCount == 1 {
				references = append(references, x.inodes[file.ID()]...)
			}
		}
	}
	return references
}
