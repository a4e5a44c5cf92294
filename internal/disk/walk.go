package disk

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"wtjanitor/internal/progress"
)

// Walker lists directory trees. It follows no symlink, crosses no mount and opens
// only directories. The zero value walks everything and reports no progress.
type Walker struct {
	// Prune holds directories to skip wherever they appear below a root.
	Prune map[ID]bool
	// ShouldEnter, if set, prunes the directories below a root for which it returns false.
	ShouldEnter func(*Dir) bool
	// ShouldList, if set, omits the regular files for which it returns false, which saves their stat.
	// A filesystem that lists no file types omits none.
	ShouldList func(dir *Dir, name []byte) bool
	// Progress, if not nil, receives the number of entries listed in each directory.
	Progress progress.Reporter

	names *nameTable
}

// nameTable interns the file names of whole directories, which worktrees mostly have in common.
type nameTable struct {
	mutex   sync.Mutex
	strings map[string]string
}

func (t *nameTable) intern(names []byte) string {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	interned, found := t.strings[string(names)]
	if !found {
		interned = string(names)
		t.strings[interned] = interned
	}
	return interned
}

type walkNode struct {
	dir    *Dir
	parent *walkNode
	fd     int
}

// Walk returns one tree for each absolute path in roots. An unreadable directory
// has its Err set; files deleted during the walk are omitted. The trees are
// invalid if ctx was canceled.
func (w Walker) Walk(ctx context.Context, roots ...string) []*Dir {
	disableDatalessDownloads()
	w.names = &nameTable{strings: map[string]string{}}
	trees := make([]*Dir, len(roots))
	nodes := make([]*walkNode, len(roots))
	for i, root := range roots {
		trees[i] = &Dir{Name: root}
		nodes[i] = &walkNode{dir: trees[i]}
	}
	traverse(ctx, WorkerCount(), nodes, w.enterDir, func(n *walkNode) { closeFD(n.fd) })
	return trees
}

// Expand lists a pruned directory in place. No other goroutine may be reading its tree.
func (w Walker) Expand(ctx context.Context, dir *Dir) {
	name := dir.Name
	parent := dir.Parent
	*dir = *w.Walk(ctx, dir.Path())[0]
	dir.Name = name
	dir.Parent = parent
	for _, child := range dir.Dirs {
		child.Parent = dir
	}
}

// WalkTree lists a single tree, and fails unless all of it could be read.
func WalkTree(ctx context.Context, root string) (*Dir, error) {
	tree := Walker{}.Walk(ctx, root)[0]
	return tree, errors.Join(ctx.Err(), tree.FirstError())
}

func (w Walker) enterDir(n *walkNode) []*walkNode {
	dir := n.dir
	if err := w.openDir(n); err != nil || !dir.WasEntered() {
		if err != nil && (n.parent == nil || !isNotExist(err)) {
			dir.Err = wrapPathError("read", dir.Path(), err)
		}
		return nil
	}
	if err := w.listDir(n.fd, dir); err != nil && !isNotExist(err) {
		dir.Err = wrapPathError("read", dir.Path(), err)
	}
	nodes := make([]walkNode, len(dir.Dirs))
	children := make([]*walkNode, len(dir.Dirs))
	for i, child := range dir.Dirs {
		nodes[i] = walkNode{dir: child, parent: n}
		children[i] = &nodes[i]
	}
	return children
}

// openDir stats the node's directory and opens it, unless it is to be skipped.
// The stat comes first, because opening would trigger an automount.
func (w Walker) openDir(n *walkNode) error {
	n.fd = -1
	dir := n.dir
	parentFD := unix.AT_FDCWD
	if n.parent != nil {
		parentFD = n.parent.fd
	}
	var buffer [128]byte
	name := append(append(buffer[:0], dir.Name...), 0)
	var info Info
	if err := statAt(parentFD, name, &info); err != nil {
		return err
	}
	dir.Entry = info.Entry
	dir.Dev = info.Dev
	switch {
	case n.parent == nil:
		dir.Flags &^= Mount
	case w.Prune[info.ID()], w.ShouldEnter != nil && !w.ShouldEnter(dir):
		dir.Flags |= Pruned
	case dir.Dev != n.parent.dir.Dev:
		dir.Flags |= Mount
	}
	if !dir.WasEntered() {
		return nil
	}
	fd, err := openAt(parentFD, name, openDirFlags, 0)
	n.fd = fd
	return err
}

// listDir allocates each slice of dir once, since a walk's garbage adds to its peak memory.
func (w Walker) listDir(fd int, dir *Dir) error {
	l := listingPool.Get().(*listing)
	defer listingPool.Put(l)
	listErr := l.readEntriesWithMetadata(fd)
	if w.Progress != nil {
		w.Progress.AddFiles(int64(len(l.entries)))
	}
	if w.ShouldList != nil {
		l.entries = slices.DeleteFunc(l.entries, func(e dirent) bool { return e.fileType == unix.DT_REG && !w.ShouldList(dir, l.getName(e)) })
	}
	l.sortEntries()
	dirCount, nameBytes := l.measureEntries()
	l.names = slices.Grow(l.names[:0], nameBytes)
	dir.Dirs = slices.Grow(dir.Dirs, dirCount)
	dir.files = slices.Grow(dir.files, len(l.entries)-dirCount)
	for _, e := range l.entries {
		isDir := e.fileType == unix.DT_DIR
		if !isDir {
			var err error
			isDir, err = l.addFile(fd, e, dir)
			if err != nil && !isNotExist(err) {
				listErr = err
			}
		}
		if isDir {
			dir.Dirs = append(dir.Dirs, &Dir{Name: string(l.getName(e)), Parent: dir})
		}
	}
	dir.names = w.names.intern(l.names)
	return listErr
}

// addFile adds one entry to dir and its name to l.names, unless stat shows that it is a directory.
func (l *listing) addFile(fd int, e dirent, dir *Dir) (isDir bool, err error) {
	var info Info
	if entry, isListed := l.metadata[e.offset]; isListed {
		info.Entry = entry
	} else if err := statAt(fd, l.getCName(e), &info); err != nil || info.IsDir() {
		return err == nil, err
	}
	var target []byte
	if info.IsSymlink() {
		targetLength, err := unix.Readlinkat(fd, string(l.getName(e)), l.target[:])
		if err != nil {
			return false, err
		}
		target = l.target[:targetLength]
		info.Size = int64(targetLength)
	}
	info.nameOffset = uint32(len(l.names))
	info.nameLength = e.length
	l.names = append(l.names, l.getName(e)...)
	l.names = append(l.names, target...)
	dir.files = append(dir.files, info.Entry)
	dir.fileBytes += info.Size
	if info.isUnusual() {
		dir.Flags |= hasUnusualFile
	}
	return false, nil
}
