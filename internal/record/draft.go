package record

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/textfile"
)

// Draft is a record that is being written, where List does not find it. All of its
// state is on disk, so recovery can publish or abort it. Its methods sync nothing:
// they return the paths to sync, so that one sync can serve many drafts.
type Draft struct {
	Git git.Client
	// OperationDir is the directory of the pending operation, and its name is the record's ID.
	OperationDir string
}

func (d Draft) getID() string { return filepath.Base(d.OperationDir) }

func (d Draft) getDir() string { return filepath.Join(d.OperationDir, draftDir) }

func (d Draft) getStateDir() string { return filepath.Dir(filepath.Dir(d.OperationDir)) }

func getRecordParentDir(stateDir string, operation Operation) string {
	if operation == Pack {
		return filepath.Join(stateDir, packedDir)
	}
	return filepath.Join(stateDir, recordsDir)
}

// Create makes the draft's directory, and the one that Publish moves it into. It
// precedes the creation of the ref, so that Abort knows to delete that.
func (d Draft) Create(operation Operation) error {
	return errors.Join(os.MkdirAll(getRecordParentDir(d.getStateDir(), operation), 0o700), os.Mkdir(d.getDir(), 0o700))
}

// GetPinRef returns the name of the record's ref.
func (d Draft) GetPinRef() string { return getPinRef(d.getID()) }

// Write saves record, which contents.WriteTrees returned, and returns the paths to sync.
func (d Draft) Write(ctx context.Context, record Record, contents *Contents) (unsyncedPaths []string, err error) {
	record.Format = CurrentFormat
	record.ID = d.getID()
	record.Time = time.Now().UTC()
	record.GitDir = textfile.RawString(d.Git.GitDir)
	record.Operation = cmp.Or(record.Operation, inferOperation(record.Head))
	record.SHA256 = map[string]string{}
	// A record that cannot be read back must not justify a deletion.
	if err := record.validateFields(); err != nil {
		return nil, err
	}
	metadataPath := filepath.Join(d.getDir(), metadataFile)
	unsyncedPaths = []string{metadataPath, d.getDir(), d.OperationDir, d.getStateDir()}
	if !record.HasWorktree() {
		tokenPaths, err := d.assignOwner(&record)
		if err != nil {
			return nil, err
		}
		unsyncedPaths = append(unsyncedPaths, tokenPaths...)
	}
	if len(contents.Commits) > 0 {
		if err := d.writeCommits(ctx, &record, contents.Commits); err != nil {
			return nil, err
		}
		unsyncedPaths = append(unsyncedPaths, filepath.Join(d.getDir(), commitsPack))
	}
	if len(contents.LFSObjectPaths) > 0 {
		if err := linkLFSObjects(d.getDir(), contents.LFSObjectPaths); err != nil {
			return nil, err
		}
		unsyncedPaths = append(unsyncedPaths, filepath.Join(d.getDir(), lfsDir))
	}
	text, err := record.encodeMetadata()
	if err != nil {
		return nil, err
	}
	return unsyncedPaths, os.WriteFile(metadataPath, text, 0o600)
}

// assignOwner sets record.Owner, and returns the paths to sync if it created a token.
func (d Draft) assignOwner(record *Record) (unsyncedPaths []string, err error) {
	owner, tokenPath := readOwner(d.Git.GitDir, string(record.Path))
	// Only a pack justifies a new file among the user's own.
	isAllowed := filepath.Base(tokenPath) == TokenFile || tokenPath != "" && record.Operation == Pack
	if owner.Token == "" && isAllowed {
		owner.Token, err = createToken(tokenPath)
		unsyncedPaths = []string{tokenPath, filepath.Dir(tokenPath)}
	}
	record.Owner = owner
	return unsyncedPaths, err
}

func (d Draft) writeCommits(ctx context.Context, record *Record, commits []string) (err error) {
	record.Shallow, err = d.Git.ReadShallowCommits()
	if err != nil {
		return err
	}
	record.SHA256[commitsPack], err = writeDataFile(filepath.Join(d.getDir(), commitsPack), func(w io.Writer) error {
		return d.Git.WritePack(ctx, w, commits, record.Pin)
	})
	return err
}

func (r Record) encodeMetadata() ([]byte, error) {
	text, err := json.MarshalIndent(r, "", "  ")
	return append(text, '\n'), err
}

// Publish moves the draft to where List or ListPacks finds it, and returns the paths
// to sync. It does nothing if the draft does not exist.
func (d Draft) Publish() (unsyncedPaths []string, err error) {
	if !disk.Exists(d.getDir()) {
		return nil, nil
	}
	record, err := readRecord(d.getDir())
	if err != nil {
		return nil, &ReadError{ID: d.getID(), Err: err}
	}
	if err := record.updatePriorPacks(d.getStateDir()); err != nil {
		return nil, err
	}
	destinationDir := getRecordParentDir(d.getStateDir(), record.Operation)
	return []string{destinationDir}, disk.Rename(d.getDir(), filepath.Join(destinationDir, d.getID()))
}

// Abort deletes the draft's data files and ref, and leaves its directory to the
// caller. It does nothing if the draft does not exist.
func (d Draft) Abort(ctx context.Context) error {
	if !disk.Exists(d.getDir()) {
		return nil
	}
	err := deleteDataAndPin(ctx, d.Git, d.getID(), d.getDir())
	if err == nil {
		return nil
	}
	// On a full filesystem git fails to delete even a ref that was never created.
	if pinned, resolveErr := d.Git.ResolveCommit(ctx, d.GetPinRef()); resolveErr == nil && pinned == "" {
		return nil
	}
	return err
}
