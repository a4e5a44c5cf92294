package dedupe

import (
	"errors"
	"testing"

	"wtjanitor/internal/fixture"
)

func TestSymlinkModeRefusesArtifactsInSubmodules(t *testing.T) {
	t.Parallel()
	repoDir := fixture.CreateRepository(t)
	fixture.RunShell(t, repoDir, `git clone -q ../origin.git library; git add library 2>/dev/null; cd library; install_dependencies`)
	tree := fixture.InspectRepository(t, repoDir).Worktrees[0].FindArtifactAt("library/node_modules")
	err := FindSymlinkBlocker(tree)
	if refusal, isRefusal := errors.AsType[*RefusalError](err); !isRefusal || refusal.Kind != InSubmodule {
		t.Errorf("FindSymlinkBlocker returned %v, expected %q", err, InSubmodule)
	}
}
