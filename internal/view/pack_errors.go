package view

import (
	"errors"
	"fmt"

	"wtjanitor/pack"
)

var noGainDescriptions = map[pack.NoGainCause]string{
	pack.LinkedToManagerStore: "its files are links into the package manager's store",
	pack.SharedBlocks:         "it shares its blocks with files that stay, by reflinks or hard links",
	pack.NoSmallerWhenPacked:  "it is too small, or does not compress",
}

func describePackError(err error) (string, bool) {
	if noGain, ok := errors.AsType[*pack.NoGainError](err); ok {
		return "packing would free nothing: " + noGainDescriptions[noGain.Cause], true
	}
	if special, ok := errors.AsType[*pack.SpecialFileError](err); ok {
		return fmt.Sprintf("%s is a socket or a device, which cannot be stored; delete it if no program uses it", formatPath(special.Path)), true
	}
	if referenced, ok := errors.AsType[*pack.ReferencedError](err); ok {
		return describeReferences(referenced.References).detail, true
	}
	if keepFile, ok := errors.AsType[*pack.KeepFileError](err); ok {
		return formatPath(keepFile.Path) + " pins it", true
	}
	if lock, ok := errors.AsType[*pack.GitLockError](err); ok {
		description := "git has it locked"
		if lock.Reason != "" {
			description += " (" + lock.Reason + ")"
		}
		return description + "; to unlock: " + formatGitCommand(lock.WorktreePath, "worktree", "unlock", "."), true
	}
	if space, ok := errors.AsType[*pack.InsufficientSpaceError](err); ok {
		return fmt.Sprintf("not enough free space: it needs %s, and %s is free", formatSize(space.RequiredBytes), formatSize(space.FreeBytes)), true
	}
	if unignored, ok := errors.AsType[*pack.NotIgnoredError](err); ok {
		return fmt.Sprintf("git no longer ignores %s, so git add could commit it; it stays stored until you add %s to %s and unpack again",
			unignored.FilePath, unignored.Pattern, formatPath(unignored.IgnoreFilePath)), true
	}
	if project, ok := errors.AsType[*pack.MissingProjectError](err); ok {
		return fmt.Sprintf("%s was moved or deleted; it stays stored until you move that directory back or create it, and unpack again",
			formatPath(project.Dir)), true
	}
	return "", false
}
