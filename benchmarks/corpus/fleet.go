package corpus

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"wtjanitor/internal/disk"
)

// fleetIdleDuration is past the recommended thresholds, and short of the default one.
const fleetIdleDuration = 10 * 24 * time.Hour

// fleetWorktrees are named PROJECT-STATE. Each has only that project installed. The
// jobs produce the states "orphan" and "busy", which a copy of the corpus cannot hold.
var fleetWorktrees = []string{
	"npm-merged", "npm-stray", "npm-lockfile", "npm-orphan", "npm-busy",
	"yarn-stray", "yarn-unpushed", "yarn-submodule",
	"pnpm-merged", "pnpm-stray",
	"cargo-merged", "cargo-unpushed",
}

func generateFleet(b *builder) {
	lastActive := time.Now().Add(-fleetIdleDuration)
	b.extraEnv = []string{fmt.Sprintf("GIT_COMMITTER_DATE=@%d +0000", lastActive.Unix()), "GIT_ALLOW_PROTOCOL=file"}
	b.createNpmProject(filepath.Join(b.mainCheckout, "npm"))
	b.writeFiles(filepath.Join(b.mainCheckout, "yarn"), nextWorkspace)
	b.runYarnInstall(filepath.Join(b.mainCheckout, "yarn"))
	b.createPnpmProject(filepath.Join(b.mainCheckout, "pnpm"))
	b.createCargoProject(filepath.Join(b.mainCheckout, "cargo"))
	b.initRepository()
	b.addSubmodule("library")
	for _, name := range fleetWorktrees {
		project, state, _ := strings.Cut(name, "-")
		worktree := b.addWorktree(name)
		b.installProject(filepath.Join(worktree, project), project)
		b.applyState(worktree, project, state)
	}
	if b.err == nil {
		b.err = backdateTree(b.dir, lastActive)
	}
}

func (b *builder) runYarnInstall(dir string) {
	b.runProgram(dir, "yarn", "install", "--non-interactive", "--ignore-engines")
}

func (b *builder) addSubmodule(name string) {
	source := filepath.Join(b.dir, name)
	b.writeFile(source, "README.md", "A library.\n")
	b.runProgram(source, "sh", "-ec", "git init --quiet --initial-branch=main; git add --all; git commit --quiet --message Initial")
	b.runProgram(b.mainCheckout, "git", "submodule", "--quiet", "add", source, name)
	b.commitAndPush(b.mainCheckout)
}

func (b *builder) installProject(dir, project string) {
	switch project {
	case "npm":
		b.runNpm(dir, "ci")
		b.buildNextApp(dir)
	case "yarn":
		b.runYarnInstall(dir)
	case "pnpm":
		b.runPnpmInstall(dir)
	case "cargo":
		b.runCargoBuild(dir)
	}
}

func (b *builder) applyState(worktree, project, state string) {
	switch state {
	case "stray":
		b.writeFile(worktree, "plan.md", "The plan.\n")
	case "lockfile":
		b.runNpm(filepath.Join(worktree, project), "install", "--save-exact", "--workspace=web", "lodash@4.17.23")
	case "unpushed":
		b.writeFile(worktree, "work.md", "Unpushed work.\n")
		b.runProgram(worktree, "sh", "-ec", "git add work.md; git commit --quiet --message 'Unpushed work'")
	case "submodule":
		b.runProgram(worktree, "git", "submodule", "--quiet", "update", "--init")
	}
}

// backdateTree moves every mtime below root back by the same amount, so that the newest is about newestMtime.
func backdateTree(root string, newestMtime time.Time) error {
	shift := time.Since(newestMtime)
	shiftedInodes := map[disk.ID]bool{}
	return filepath.WalkDir(root, func(path string, _ fs.DirEntry, walkErr error) error {
		info, err := disk.Lstat(path)
		if err := errors.Join(walkErr, err); err != nil || shiftedInodes[info.ID()] {
			return err
		}
		shiftedInodes[info.ID()] = true
		return disk.SetMtime(path, info.Mtime-int64(shift))
	})
}
