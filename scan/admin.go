package scan

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/git"
)

// OperationKind is a kind of unfinished git operation.
type OperationKind uint8

// The kinds of operation. operationMarkers gives the evidence for each.
const (
	OperationRebase OperationKind = iota + 1
	OperationRebaseOrAm
	OperationMerge
	OperationMergeAutostash
	OperationCherryPick
	OperationRevert
	OperationSequencer
	OperationBisect
	OperationNotesMerge
	OperationIndexLock
	// OperationPrivateRef is a per-worktree ref, which is deleted with the admin directory.
	OperationPrivateRef
)

// Operation is unfinished git state in a worktree's admin directory.
type Operation struct {
	Kind OperationKind
	Ref  string // the full ref name, for OperationPrivateRef
}

// operationMarkers lists the file or pseudo-ref that git creates for each operation.
// REBASE_HEAD and MERGE_RR are omitted because they outlive their operations.
var operationMarkers = []struct {
	name string
	kind OperationKind
}{
	{name: "rebase-merge", kind: OperationRebase},
	{name: "rebase-apply", kind: OperationRebaseOrAm},
	{name: "MERGE_HEAD", kind: OperationMerge},
	{name: "MERGE_AUTOSTASH", kind: OperationMergeAutostash},
	{name: "CHERRY_PICK_HEAD", kind: OperationCherryPick},
	{name: "REVERT_HEAD", kind: OperationRevert},
	{name: "sequencer", kind: OperationSequencer},
	{name: "BISECT_LOG", kind: OperationBisect},
	{name: "NOTES_MERGE_PARTIAL", kind: OperationNotesMerge},
	{name: "index.lock", kind: OperationIndexLock},
}

func usesReftable(w *WorktreeSnapshot) bool { return w.Admin.Child("reftable") != nil }

// readAdminDir sets the lock state and Operations, and initializes LastActive from the reflog.
func (b snapshotBuilder) readAdminDir(ctx context.Context) error {
	b.IsLocked = !b.IsMain && b.Admin.Contains("locked")
	if b.IsLocked {
		reason, err := os.ReadFile(filepath.Join(b.AdminDir, "locked"))
		if err != nil {
			return err
		}
		b.LockReason = strings.TrimSpace(string(reason))
	}
	var err error
	b.privateRefs, err = listPrivateRefs(ctx, b.WorktreeSnapshot)
	if err != nil {
		return err
	}
	b.Operations = listOperations(b.WorktreeSnapshot)
	b.LastActive, err = readLastReflogTime(ctx, b.WorktreeSnapshot)
	return err
}

// listPrivateRefs returns the per-worktree refs. With the files backend, only names are set.
func listPrivateRefs(ctx context.Context, w *WorktreeSnapshot) ([]git.Ref, error) {
	if usesReftable(w) {
		return w.Git().ListWorktreeRefs(ctx)
	}
	refsDir := w.Admin.Child("refs")
	if refsDir == nil || w.IsMain {
		return nil, nil
	}
	var refs []git.Ref
	for file := range refsDir.AllFiles() {
		refs = append(refs, git.Ref{Name: file.Rel(w.Admin)})
	}
	return refs, nil
}

func listOperations(w *WorktreeSnapshot) []Operation {
	var operations []Operation
	for _, marker := range operationMarkers {
		isRef := slices.ContainsFunc(w.privateRefs, func(ref git.Ref) bool { return ref.Name == marker.name })
		if isRef || w.Admin.Contains(marker.name) {
			operations = append(operations, Operation{Kind: marker.kind})
		}
	}
	for _, ref := range w.privateRefs {
		belongsToBisect := strings.HasPrefix(ref.Name, "refs/bisect/") && w.Admin.Contains("BISECT_LOG")
		if strings.HasPrefix(ref.Name, "refs/") && !belongsToBisect {
			operations = append(operations, Operation{Kind: OperationPrivateRef, Ref: ref.Name})
		}
	}
	return operations
}
