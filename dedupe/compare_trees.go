package dedupe

import (
	"context"
	"path"
	"sync"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/pkgmgr"

	"github.com/sourcegraph/conc/iter"
)

// dirPair is the directories at the same relative path in two trees.
type dirPair struct {
	left  *disk.Dir
	right *disk.Dir
}

// fileComparer reports whether two files count as equal.
type fileComparer func(left, right disk.File) bool

func hasEqualContent(left, right disk.File) bool { return disk.CompareFiles(left, right) == nil }

// hasEqualSize reads no content, so it is only valid for an estimate.
func hasEqualSize(left, right disk.File) bool {
	return left.IsRegular() && right.IsRegular() && left.Size == right.Size
}

// findContentDifference compares two trees with isEqual, except for caches, and returns the
// relative path of the first difference, or "". It compares no file unless all names match, and then
// compares many concurrently, which a cold page cache needs.
func findContentDifference(ctx context.Context, left, right *disk.Dir, isEqual fileComparer) string {
	pairs := []dirPair{{left: left, right: right}}
	for i := 0; i < len(pairs); i++ {
		pair := pairs[i]
		if name := pair.findUnmatchedName(); name != "" {
			return path.Join(pair.left.Rel(left), name)
		}
		for _, dir := range pair.left.Dirs {
			if !pkgmgr.IsCache(dir) {
				pairs = append(pairs, dirPair{left: dir, right: pair.right.Child(dir.Name)})
			}
		}
	}
	var mutex sync.Mutex
	var difference string
	differenceIndex := len(pairs)
	iter.Iterator[dirPair]{MaxGoroutines: disk.WorkerCount()}.ForEachIdx(pairs, func(i int, pair *dirPair) {
		mutex.Lock()
		hasEarlierDifference := differenceIndex < i
		mutex.Unlock()
		if hasEarlierDifference {
			return
		}
		name := pair.findUnequalFile(ctx, isEqual)
		mutex.Lock()
		defer mutex.Unlock()
		if name != "" && i < differenceIndex {
			differenceIndex = i
			difference = path.Join(pair.left.Rel(left), name)
		}
	})
	return difference
}

// findUnmatchedName returns the name of an entry that only one of the directories has, or "".
func (p dirPair) findUnmatchedName() string {
	for _, pair := range []dirPair{p, {left: p.right, right: p.left}} {
		if pair.left.Err != nil {
			return "."
		}
		for file := range pair.left.Files() {
			if _, exists := pair.right.File(file.Name()); !exists {
				return file.Name()
			}
		}
		for _, dir := range pair.left.Dirs {
			if !pkgmgr.IsCache(dir) && pair.right.Child(dir.Name) == nil {
				return dir.Name
			}
		}
	}
	return ""
}

// findUnequalFile returns the name of a file that is not verified to be identical in both directories, or "".
func (p dirPair) findUnequalFile(ctx context.Context, isEqual fileComparer) string {
	const executableBits = 0o111
	for left := range p.left.Files() {
		right, _ := p.right.File(left.Name())
		if left.IsSymlink() && right.IsSymlink() && left.Target() == right.Target() {
			continue
		}
		if ctx.Err() != nil || left.Perm()&executableBits != right.Perm()&executableBits || !isEqual(left, right) {
			return left.Name()
		}
	}
	return ""
}
