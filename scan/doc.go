// Package scan discovers repositories and takes snapshots of their worktrees. It
// never writes to disk.
//
// Each phase has its own type, and no phase modifies the value of an earlier one:
//
//  1. [Find] maps paths to git directories, and [Open] lists the worktrees of a
//     [Repository] without reading their files.
//  2. [Inspect] walks the worktrees and returns a [Snapshot]. It trusts file
//     timestamps, as git status does.
//  3. [Verify] reads every tracked file of one worktree and returns a
//     [VerifiedWorktree], which removal requires.
//
// Callers must treat all of these values as read-only, and may share them between goroutines.
package scan
