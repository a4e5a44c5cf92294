package view

import (
	"errors"
	"fmt"

	"wtjanitor/dedupe"
)

func describeDedupeError(err error) (string, bool) {
	if refusal, ok := errors.AsType[*dedupe.RefusalError](err); ok {
		return describeDedupeRefusal(refusal), true
	}
	if space, ok := errors.AsType[*dedupe.InsufficientSpaceError](err); ok {
		return fmt.Sprintf("private copies for %s need %s, but only %s is free",
			space.WorktreePath, formatSize(space.RequiredBytes), formatSize(space.FreeBytes)), true
	}
	return "", false
}

func describeDedupeRefusal(refusal *dedupe.RefusalError) string {
	const useHardlinks = "; use --mode hardlink"
	const useReflinks = "; only reflinks can share it"
	switch refusal.Kind {
	case dedupe.ProbeFailed:
		return "cannot determine whether it has reflinks: " + DescribeError(refusal.Cause)
	case dedupe.WorktreeUnreadable:
		return "it could not be read"
	case dedupe.WorktreeInUse:
		return "in use: " + DescribeError(refusal.Cause)
	case dedupe.NoSourceWorktree:
		return "it has no main checkout to link to; name a worktree with --source"
	case dedupe.SettingsUnreadable:
		return "cannot determine which directories Claude Code links: " + DescribeError(refusal.Cause)
	case dedupe.BuildOutput:
		return "build output belongs to one checkout's sources" + useReflinks
	case dedupe.InSubmodule:
		return "it is in a submodule, which could commit the symlink" + useReflinks
	case dedupe.PathBound:
		return "it embeds its own absolute path" + useReflinks
	case dedupe.ResolvesRealPath:
		return "it finds the project's own code by its real path, and would run another checkout's" + useHardlinks
	case dedupe.RejectedByNextJS:
		return "Next.js rejects a symlinked node_modules" + useHardlinks
	case dedupe.WorkspaceLinks:
		return "its workspace packages link back into the checkout, and would resolve to the wrong one" + useHardlinks
	case dedupe.NoSourceArtifact:
		return "the source checkout has no such directory of its own"
	case dedupe.CrossReferenced:
		return "another checkout links into it"
	case dedupe.LockfileDiffers:
		return "its lockfile differs from the source checkout's" + useHardlinks
	case dedupe.ContentDiffers:
		return "its content differs from the source checkout's, at " + refusal.RelativePath + useHardlinks
	case dedupe.OuterTreeRefused:
		return "its packages would resolve through the source checkout's " + refusal.RelativePath + ", which cannot be linked" + useHardlinks
	case dedupe.NotRelocatable:
		return "a copy would still run the other checkout's code; delete the link, then install or build here"
	}
	return refusal.Error()
}
