package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
)

// ReadSubmoduleNames returns the name of each submodule in the work tree's .gitmodules, by path.
func (g Client) ReadSubmoduleNames(ctx context.Context) (map[string]string, error) {
	config, err := readConfig(g.buildCommand(ctx, "config", "--list", "-z", "--no-includes", "--file", ".gitmodules"))
	names := map[string]string{}
	for key, values := range config {
		subsection, isPath := strings.CutSuffix(key, ".path")
		if name, isSubmodule := strings.CutPrefix(subsection, "submodule."); isPath && isSubmodule {
			names[filepath.Clean(values[len(values)-1])] = name
		}
	}
	return names, err
}

// ListGitlinks returns the path and the commit of each submodule in HEAD.
func (g Client) ListGitlinks(ctx context.Context) ([]TreeFile, error) {
	files, err := g.ListTree(ctx, "HEAD", false)
	return slices.DeleteFunc(files, func(file TreeFile) bool { return file.isBlob }), err
}

// CloneLocally creates, at the paths of clone, what a clone of the remotes of g would
// be, without contacting them: the objects, remote-tracking refs, tags and remotes
// of g, and a checkout detached at commit. git clone would instead present the local
// branches of g as pushed. The objects are hard links where that is possible.
func (g Client) CloneLocally(ctx context.Context, clone Client, commit string) error {
	config, err := readConfig(g.buildCommand(ctx, "config", "--list", "-z", "--local"))
	if err != nil {
		return err
	}
	format := "sha1"
	if value, isSet := config.Get("extensions.objectFormat"); isSet {
		format = value
	}
	initArgs := []string{"init", "--quiet", "--object-format=" + format, "--separate-git-dir=" + clone.GitDir, "--", clone.WorkTree}
	if err := newCommand(ctx, "/", configOverrides, initArgs).run(); err != nil {
		return err
	}
	if err := errors.Join(g.linkObjects(ctx, clone), g.copyRemotes(ctx, config, clone)); err != nil {
		return err
	}
	if err := clone.buildCommand(ctx, "update-ref", "--no-deref", "HEAD", commit).run(); err != nil {
		return err
	}
	return clone.CheckOutHead(ctx)
}

// linkObjects gives clone the git and Git LFS objects of g, and its shallow boundary.
func (g Client) linkObjects(ctx context.Context, clone Client) error {
	source, sourceErr := disk.Lstat(g.GitDir)
	destination, err := disk.Lstat(clone.GitDir)
	if err := errors.Join(sourceErr, err); err != nil {
		return err
	}
	copier := &disk.Copier{ShouldLink: func(file disk.File) bool {
		// Git rewrites the files under info in place.
		return source.IsOnSameMount(&destination) && !file.Has(disk.OtherOwner) && file.Dir.Name != "info"
	}}
	for _, name := range []string{"objects", "lfs/objects"} {
		sourcePath := disk.ResolvePath(filepath.Join(g.GitDir, name))
		if !disk.Exists(sourcePath) {
			continue
		}
		objects, err := disk.WalkTree(ctx, sourcePath)
		if err != nil {
			return err
		}
		path := filepath.Join(clone.GitDir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), disk.RemoveTree(ctx, path)); err != nil {
			return err
		}
		if err := copier.CopyTree(ctx, objects, path); err != nil {
			return err
		}
	}
	boundary, err := os.ReadFile(filepath.Join(g.GitDir, "shallow"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return errors.Join(err, os.WriteFile(filepath.Join(clone.GitDir, "shallow"), boundary, 0o666))
}

// copyRemotes copies the remotes, submodule URLs and remote-tracking refs of g, and its tags.
func (g Client) copyRemotes(ctx context.Context, config Config, clone Client) error {
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if !strings.HasPrefix(key, "remote.") && !strings.HasPrefix(key, "submodule.") {
			continue
		}
		for _, value := range config[key] {
			if err := clone.buildCommand(ctx, "config", "--add", "--", key, value).run(); err != nil {
				return err
			}
		}
	}
	refs, err := g.ListRefs(ctx, "refs/remotes", "refs/tags")
	if err != nil {
		return err
	}
	var updates strings.Builder
	for _, ref := range refs {
		if ref.Target == "" {
			fmt.Fprintf(&updates, "create %s %s\n", ref.Name, ref.ID)
		} else if err := clone.buildCommand(ctx, "symbolic-ref", ref.Name, ref.Target).run(); err != nil {
			return err
		}
	}
	return clone.buildCommand(ctx, "update-ref", "--stdin").withInput(updates.String()).run()
}

// LinkSubmodulePaths prepares g to be moved to the paths of final, by writing the
// relative links between a submodule's git directory and work tree that git writes.
func (g Client) LinkSubmodulePaths(ctx context.Context, final Client) error {
	workTreeLink, workTreeErr := filepath.Rel(final.GitDir, final.WorkTree)
	gitDirLink, gitDirErr := filepath.Rel(final.WorkTree, final.GitDir)
	if err := errors.Join(workTreeErr, gitDirErr); err != nil {
		return err
	}
	// A sparse checkout moves the key to config.worktree. Otherwise, --worktree means --local.
	if err := g.buildCommand(ctx, "config", "--worktree", "--", "core.worktree", workTreeLink).run(); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(g.WorkTree, ".git"), []byte("gitdir: "+gitDirLink+"\n"), 0o666)
}
