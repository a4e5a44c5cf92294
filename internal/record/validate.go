package record

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"

	"wtjanitor/internal/store"
	"wtjanitor/internal/textfile"
)

func (r Record) validateFields() error {
	switch {
	case r.Format < 1:
		return fmt.Errorf(`field "format" is %d, expected at least 1`, r.Format)
	case !filepath.IsAbs(string(r.Path)):
		return fmt.Errorf(`field "path" is %q, expected an absolute path`, r.Path)
	case r.Operation != inferOperation(r.Head) && (r.Operation != Pack || r.HasWorktree()):
		return fmt.Errorf(`field "operation" is %q, expected %q with a head, or %q or %q without one`,
			r.Operation, Remove, Strip, Pack)
	}
	err := r.Checkout.validatePaths("checkout")
	if r.HasWorktree() {
		err = cmp.Or(err, validateCommitID("head", r.Head))
	}
	for _, commit := range r.Shallow {
		err = cmp.Or(err, validateCommitID("shallow", commit))
	}
	for _, artifact := range r.Artifacts {
		err = cmp.Or(err, artifact.validateFields())
	}
	for _, submodule := range r.Submodules {
		err = cmp.Or(err,
			validateRelativePath("submodules", submodule.Path),
			validateRelativePath("submodules", submodule.GitDir),
			validateCommitID("submodules", submodule.Head),
			submodule.Checkout.validatePaths("submodules"))
	}
	return err
}

func (a Artifact) validateFields() error {
	if a.Tree == (store.ID{}) {
		return fmt.Errorf(`artifact %q has no field "tree"`, a.Path)
	}
	err := validateRelativePath("artifacts", a.Path)
	if a.LockfilePath != "" {
		err = cmp.Or(err, validateRelativePath("lockfile", a.LockfilePath))
	}
	return err
}

func (c Checkout) validatePaths(field string) error {
	var err error
	for _, path := range slices.Concat(c.AssumeUnchanged, c.SkipWorktree, c.LFSFiles) {
		err = cmp.Or(err, validateRelativePath(field, path))
	}
	for _, entry := range c.Modes {
		err = cmp.Or(err, validateRelativePath(field, entry.Path))
	}
	return err
}

func validateRelativePath(field string, value textfile.RawString) error {
	if path := string(value); !filepath.IsLocal(path) || path == "." || path != filepath.Clean(path) {
		return fmt.Errorf("field %q has the path %q, expected a clean relative path inside the worktree", field, path)
	}
	return nil
}

var commitIDPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func validateCommitID(field, value string) error {
	if !commitIDPattern.MatchString(value) {
		return fmt.Errorf("field %q is %q, expected 40 or 64 hexadecimal digits", field, value)
	}
	return nil
}
