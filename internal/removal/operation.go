package removal

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/record"
	"wtjanitor/internal/textfile"
)

// The layout of an operation's directory, wtjanitor/pending/ID in the git directory.
const (
	intentFile        = "intent.json"
	partialIntentFile = "intent.json.partial"
	tokenFile         = "token"
	quarantineDir     = "held"
	// commitMarker appears at the commit point. For a worktree it is the admin directory itself.
	commitMarker = "committed"
	// undeletableMarker means that an UndeletableError has been reported.
	undeletableMarker = "undeletable"
)

// externalQuarantinePrefix and the operation's ID name a quarantine directory on another mount.
const externalQuarantinePrefix = ".wtjanitor-"

// operation is one journaled transaction. Its owner holds the flock on its
// directory, which tells a running operation from an interrupted one.
type operation struct {
	intent
	git git.Client
	// dir is empty until createDir succeeds.
	dir string
	// unlocks holds the functions that release the operation's flocks.
	unlocks []func()
}

func (j *Journal) newOperation(planned intent) *operation {
	planned.Format = intentFormat
	return &operation{intent: planned, git: j.git}
}

func (op *operation) getID() string { return filepath.Base(op.dir) }

func (op *operation) getPath(name string) string { return filepath.Join(op.dir, name) }

func (op *operation) release() {
	for _, unlock := range op.unlocks {
		unlock()
	}
	op.unlocks = nil
}

func (op *operation) getQuarantineDir() string {
	if op.ExternalQuarantineDir != "" {
		return string(op.ExternalQuarantineDir)
	}
	return op.getPath(quarantineDir)
}

// listQuarantinePaths returns the destination of each move.
func (op *operation) listQuarantinePaths() []string {
	paths := make([]string, len(op.Moves))
	for i := range paths {
		paths[i] = filepath.Join(op.getQuarantineDir(), strconv.Itoa(i))
	}
	return paths
}

// getLockToken returns the content of the operation's git lock files. Recovery
// compares it byte for byte, so the text is part of the stored format.
func (op *operation) getLockToken() string { return "wtjanitor is removing it (" + op.getID() + ")\n" }

func (op *operation) getDraft() record.Draft {
	return record.Draft{Git: op.git, OperationDir: op.dir}
}

// createDir creates and locks the operation's directory. Until it is locked, another
// process may delete it or its empty parents, so a failure is retried.
func (op *operation) createDir() error {
	const attemptCount = 8
	var err error
	for range attemptCount {
		id := time.Now().UTC().Format("20060102") + "-" + strings.ToLower(rand.Text()[:8])
		dir := filepath.Join(record.GetPendingDir(op.git.GitDir), id)
		var unlock func()
		unlock, err = createLockedDir(dir)
		if err == nil {
			op.dir = dir
			op.unlocks = append(op.unlocks, unlock)
			return nil
		}
	}
	removeEmptyStateDirs(op.git.GitDir)
	return err
}

// prepare creates the operation's directory, and chooses a quarantine directory on the
// same mount as nearDir, so that rename works between them.
func (op *operation) prepare(nearDir string) error {
	nearInfo, err := disk.Lstat(nearDir)
	if err != nil {
		return err
	}
	gitDirInfo, err := disk.Lstat(op.git.GitDir)
	if err != nil {
		return err
	}
	if err := op.createDir(); err != nil {
		return err
	}
	// A new worktree must inherit the group and the default ACL of its own parent.
	if !nearInfo.IsOnSameMount(&gitDirInfo) || op.Creation != nil {
		op.ExternalQuarantineDir = textfile.RawString(filepath.Join(nearDir, externalQuarantinePrefix+op.getID()))
	}
	return nil
}

// begin starts an operation that is not part of a batch. After an error, nothing is left of it.
func (op *operation) begin(ctx context.Context, nearDir string) error {
	if err := op.prepare(nearDir); err != nil {
		return err
	}
	err := runDurably(op.writeIntent)
	if err == nil {
		err = runDurably(op.publishIntent)
	}
	if err == nil {
		AfterStep("intent")
		err = op.createQuarantineDir()
	}
	if err != nil {
		defer op.release()
		return errors.Join(err, op.cleanUp(context.WithoutCancel(ctx)))
	}
	return nil
}

// runDurably runs write, and syncs the paths that it returns.
func runDurably(write func() (unsyncedPaths []string, err error)) error {
	paths, err := write()
	if err != nil {
		return err
	}
	return disk.SyncEach(paths)
}

func (op *operation) createQuarantineDir() error {
	dir := op.getQuarantineDir()
	if op.ExternalQuarantineDir == "" {
		return os.Mkdir(dir, 0o700)
	}
	return disk.PreserveMtime(filepath.Dir(dir), func() error {
		if err := os.Mkdir(dir, 0o700); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o600)
	})
}

// commit is the commit point. It returns the paths to sync before anything is deleted:
// otherwise a power failure could bring back a partial tree.
func (op *operation) commit() (unsyncedPaths []string, err error) {
	if op.AdminDir == "" {
		err = os.Mkdir(op.getPath(commitMarker), 0o700)
	} else {
		err = disk.Rename(string(op.AdminDir), op.getPath(commitMarker))
	}
	return []string{op.dir, op.getQuarantineDir()}, err
}

// verifyInodes fails unless the quarantined items are the inodes that the intent names.
func (op *operation) verifyInodes() error {
	for i, path := range op.listQuarantinePaths() {
		if info, err := disk.Lstat(path); err == nil && info.Ino != op.Moves[i].Inode {
			return &RecoveryError{Kind: InodeMismatch, Path: path}
		}
	}
	return nil
}

// deleteCommitted is cleanUp for a committed operation. Files that may not be deleted
// must not fail every later command, so it marks them as reported.
func (op *operation) deleteCommitted(ctx context.Context) error {
	err := op.cleanUp(ctx)
	if !errors.Is(err, fs.ErrPermission) {
		return err
	}
	markErr := os.WriteFile(op.getPath(undeletableMarker), nil, 0o600)
	return errors.Join(&UndeletableError{Dir: op.getQuarantineDir(), Err: err}, markErr)
}

// cleanUp deletes the quarantine directory, then the intent, then the rest. In that
// order a kill never leaves quarantined files without their intent and commit marker.
func (op *operation) cleanUp(ctx context.Context) error {
	if dir := op.getQuarantineDir(); disk.Exists(dir) {
		err := disk.PreserveMtime(filepath.Dir(dir), func() error { return disk.RemoveTree(ctx, dir) })
		if err != nil {
			return err
		}
	}
	AfterStep("deleted")
	if err := disk.Unlink(op.getPath(intentFile)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := disk.RemoveTree(ctx, op.dir); err != nil {
		return err
	}
	removeEmptyStateDirs(op.git.GitDir)
	return nil
}

// removeEmptyStateDirs relies on os.Remove failing for a directory that is not empty.
func removeEmptyStateDirs(gitDir string) {
	pendingDir := record.GetPendingDir(gitDir)
	_ = os.Remove(pendingDir)
	_ = os.Remove(filepath.Dir(pendingDir))
}
