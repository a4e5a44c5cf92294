package pack

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
	"wtjanitor/internal/store"
)

// IsDestinationError reports whether err is a rejection under Extractor.ChecksDestination.
func IsDestinationError(err error) bool {
	_, isNotIgnored := errors.AsType[*NotIgnoredError](err)
	_, isProjectMissing := errors.AsType[*MissingProjectError](err)
	return isNotIgnored || isProjectMissing
}

// checkProjectDir fails for a node_modules whose parent is absent. Its stubs have moved
// with the parent, and would remain there after an extraction at the old path.
func checkProjectDir(target destination) error {
	if len(target.missingParents) > 0 && filepath.Base(target.path) == "node_modules" {
		return &MissingProjectError{Dir: filepath.Dir(target.path)}
	}
	return nil
}

// checkIgnored fails unless git would ignore every file of tree, which is at stagedPath, at
// target. A branch switch or git mv can remove the rule, and git add would then stage a secret.
func (e Extractor) checkIgnored(ctx context.Context, tree *store.Tree, stagedPath string, target destination) error {
	checkoutDir := filepath.Dir(target.path)
	for checkoutDir != e.Root && !disk.Exists(filepath.Join(checkoutDir, ".git")) { // A submodule has its own rules.
		checkoutDir = filepath.Dir(checkoutDir)
	}
	client := git.Client{GitDir: filepath.Join(checkoutDir, ".git"), WorkTree: checkoutDir}
	prefix := strings.TrimPrefix(target.path, checkoutDir+"/") + "/"
	if isIgnored, err := client.IsIgnored(ctx, prefix); err != nil || isIgnored {
		return err
	}
	var filePaths []string
	for _, entry := range tree.Entries {
		if entry.Kind != store.Directory {
			filePaths = append(filePaths, entry.Path)
		}
	}
	filePaths, err := listUnignoredPaths(ctx, client, prefix, filePaths)
	if err != nil {
		return err
	}
	// The tree can contain its own .gitignore, as a virtual environment does.
	if slices.ContainsFunc(tree.Entries, func(entry store.Entry) bool { return filepath.Base(entry.Path) == ".gitignore" }) {
		client.WorkTree = stagedPath
		filePaths, err = listUnignoredPaths(ctx, client, "", filePaths)
	}
	if err != nil || len(filePaths) == 0 {
		return err
	}
	return &NotIgnoredError{FilePath: prefix + filePaths[0], Pattern: "/" + prefix, IgnoreFilePath: filepath.Join(checkoutDir, ".gitignore")}
}

// listUnignoredPaths returns those of paths that client does not ignore below prefix.
func listUnignoredPaths(ctx context.Context, client git.Client, prefix string, paths []string) ([]string, error) {
	prefixedPaths := make([]string, len(paths))
	for index, path := range paths {
		prefixedPaths[index] = prefix + path
	}
	areIgnored, err := client.AreIgnored(ctx, prefixedPaths)
	var unignoredPaths []string
	for index, isIgnored := range areIgnored {
		if !isIgnored {
			unignoredPaths = append(unignoredPaths, paths[index])
		}
	}
	return unignoredPaths, err
}
