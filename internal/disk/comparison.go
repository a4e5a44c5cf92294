package disk

import "path"

// Comparison finds what changed between two walks of one tree, which may have
// been renamed in between.
type Comparison struct {
	// IgnoreCtime, if set, selects directories of the earlier walk within which ctime
	// is not compared: unlinking one hard link updates the ctime of the others.
	IgnoreCtime func(*Dir) bool
	// SkipFile and SkipDir, if set, exclude entries of either walk.
	SkipFile func(File) bool
	SkipDir  func(*Dir) bool
}

// FindFirstDifference returns the path of the first difference, or "" if there is none.
// The roots' own metadata is not compared.
func (c Comparison) FindFirstDifference(before, after *Dir) string {
	return c.compareDirs(before, after, false)
}

func (c Comparison) compareDirs(before, after *Dir, ignoreCtime bool) string {
	if after.Err != nil || before.WasEntered() != after.WasEntered() {
		return "."
	}
	ignoreCtime = ignoreCtime || c.IgnoreCtime != nil && c.IgnoreCtime(before)
	for previous := range before.Files() {
		current, exists := after.File(previous.Name())
		isUnchanged := exists && previous.IsUnchanged(current.Entry) && !current.Has(Mount) &&
			(ignoreCtime || !previous.HasUnexplainedCtime(current.Entry))
		if !isUnchanged && !c.shouldSkipFile(previous) {
			return previous.Name()
		}
	}
	for current := range after.Files() {
		if _, existed := before.File(current.Name()); !existed && !c.shouldSkipFile(current) {
			return current.Name()
		}
	}
	for _, current := range after.Dirs {
		if c.shouldSkipDir(current) {
			continue
		}
		previous := before.Child(current.Name)
		if previous == nil {
			return current.Name
		}
		difference := c.compareDirs(previous, current, ignoreCtime)
		if difference != "" || !previous.IsUnchanged(&current.Entry) {
			return path.Join(current.Name, difference)
		}
	}
	for _, previous := range before.Dirs {
		if after.Child(previous.Name) == nil && !c.shouldSkipDir(previous) {
			return previous.Name
		}
	}
	return ""
}

func (c Comparison) shouldSkipFile(file File) bool { return c.SkipFile != nil && c.SkipFile(file) }

func (c Comparison) shouldSkipDir(dir *Dir) bool { return c.SkipDir != nil && c.SkipDir(dir) }

// HasUnexplainedCtime reports whether current has another ctime than f, where only a change to f
// can be the cause. Unlinking one hard link updates the ctime of the others, and so can git's reads.
func (f File) HasUnexplainedCtime(current *Entry) bool {
	return f.Ctime != current.Ctime && f.LinkCount <= 1 && !f.IsTouchedByGitReads()
}
