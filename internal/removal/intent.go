package removal

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

const intentFormat = 1

// intent is the journal entry of an operation: everything that recovery needs.
type intent struct {
	Format int `json:"format"`
	// ExternalQuarantineDir is set if the items are on another mount than the git directory.
	ExternalQuarantineDir textfile.RawString `json:"holding,omitempty"`
	Moves                 []move             `json:"moves"`
	// AdminDir is set if a whole worktree is removed.
	AdminDir textfile.RawString `json:"admin_dir,omitempty"`
	// Worktree is the path whose lock cannot be acquired while the operation runs.
	Worktree textfile.RawString `json:"worktree,omitempty"`
	// Creation is set if the operation creates the worktree at that path.
	Creation *creationIntent `json:"creation,omitempty"`
}

// move is the rename of one item into the quarantine directory.
type move struct {
	From  textfile.RawString `json:"from"`
	Inode uint64             `json:"inode"`
	// Perm holds the original permissions of a directory that must be made writable to be renamed.
	Perm *uint32 `json:"perm,omitempty"`
	// IsSwap means that a symlink replaces the item.
	IsSwap bool `json:"swap,omitempty"`
	// HasReplacement means that a directory replaces the item.
	HasReplacement bool `json:"replacement,omitempty"`
}

func newIntent(job Job) intent {
	result := intent{Worktree: textfile.RawString(job.getWorktreePath())}
	for _, item := range job.Items {
		entry := item.getEntry()
		itemMove := move{
			From:           textfile.RawString(item.getPath()),
			Inode:          entry.Ino,
			IsSwap:         item.LinkTo != "",
			HasReplacement: item.BuildReplacement != nil,
		}
		if entry.IsDir() && entry.Perm()&0o200 == 0 {
			itemMove.Perm = new(entry.Perm())
		}
		result.Moves = append(result.Moves, itemMove)
	}
	if job.Admin != nil {
		result.AdminDir = textfile.RawString(job.Admin.Path())
	}
	return result
}

// writeIntent writes the intent under a temporary name, and the token of a worktree's
// removal. It returns the paths to sync before publishIntent.
func (op *operation) writeIntent() (unsyncedPaths []string, err error) {
	text, err := json.Marshal(op.intent)
	if err != nil {
		return nil, err
	}
	unsyncedPaths = []string{op.getPath(partialIntentFile)}
	err = os.WriteFile(op.getPath(partialIntentFile), text, 0o600)
	if err == nil && op.AdminDir != "" {
		unsyncedPaths = append(unsyncedPaths, op.getPath(tokenFile))
		err = os.WriteFile(op.getPath(tokenFile), []byte(op.getLockToken()), 0o600)
	}
	return unsyncedPaths, err
}

// publishIntent gives the intent its name, and returns the paths to sync before anything is changed.
func (op *operation) publishIntent() (unsyncedPaths []string, err error) {
	pendingDir := filepath.Dir(op.dir)
	unsyncedPaths = []string{op.dir, pendingDir, filepath.Dir(pendingDir), op.git.GitDir}
	return unsyncedPaths, os.Rename(op.getPath(partialIntentFile), op.getPath(intentFile))
}

// validatePaths rejects the paths that would be resolved against the working directory.
func (i *intent) validatePaths() error {
	var required []textfile.RawString
	for _, itemMove := range i.Moves {
		required = append(required, itemMove.From)
	}
	if i.Creation != nil {
		required = append(required, i.Worktree, i.ExternalQuarantineDir)
	}
	for _, optional := range []textfile.RawString{i.ExternalQuarantineDir, i.AdminDir} {
		if optional != "" {
			required = append(required, optional)
		}
	}
	for _, path := range required {
		if !filepath.IsAbs(string(path)) {
			return fmt.Errorf("invalid path %q, expected an absolute path", path)
		}
	}
	return nil
}

// readIntent loads the intent of an interrupted operation, and fails with a
// *RecoveryError unless it is safe to act on.
func (op *operation) readIntent() error {
	text, err := os.ReadFile(op.getPath(intentFile))
	if errors.Is(err, os.ErrNotExist) && !disk.Exists(op.getPath(quarantineDir)) {
		return nil // The process was killed before it wrote the intent, or during cleanUp.
	}
	if err == nil {
		err = json.Unmarshal(text, &op.intent)
	}
	if err == nil && op.Format == intentFormat {
		err = op.validatePaths()
	}
	switch {
	case err != nil:
		return &RecoveryError{Kind: UnreadableIntent, Path: op.dir, Err: err}
	case op.Format != intentFormat:
		return &RecoveryError{Kind: UnsupportedIntentFormat, Path: op.dir}
	case op.ExternalQuarantineDir != "" && filepath.Base(op.getQuarantineDir()) != externalQuarantinePrefix+op.getID():
		return &RecoveryError{Kind: ForeignQuarantineDir, Path: op.getPath(intentFile)}
	case len(op.Moves) > 0 && !disk.Exists(filepath.Dir(op.getQuarantineDir())):
		return &RecoveryError{Kind: UnreachableQuarantineDir, Path: op.getQuarantineDir()}
	}
	return nil
}
