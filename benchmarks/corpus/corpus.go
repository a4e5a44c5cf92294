// Package corpus generates the repositories that the benchmarks run on. Each
// is a directory that holds origin.git and a clone of it, whose worktrees are
// clean, pushed, and laid out as Claude Code creates them.
package corpus

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/cespare/xxhash/v2"
)

// Recipe is one kind of corpus.
type Recipe struct {
	Name, Description string
	// Requirements lists the programs, and glob patterns for files, that Build requires.
	Requirements []string
	build        func(*builder)
}

// Recipes lists every corpus but the user's own.
var Recipes = []Recipe{
	{
		Name:        "tiny",
		Description: "3 checkouts of 300 generated files",
		build:       newSyntheticGenerator(3, 300),
	},
	{
		Name:         "npm",
		Description:  "Next.js workspace, installed with npm and built, 8 checkouts",
		Requirements: []string{"npm"},
		build:        generateNpmWorkspace,
	},
	{
		Name:         "pnpm",
		Description:  "the same workspace installed with pnpm, 8 checkouts",
		Requirements: []string{"pnpm"},
		build:        generatePnpmWorkspace,
	},
	{
		Name:         "cargo",
		Description:  "Cargo workspace built in each of 4 checkouts",
		Requirements: []string{"cargo", debianCrates + "/clap-4*"},
		build:        generateCargoWorkspace,
	},
	{
		Name:         "fleet",
		Description:  "npm, Yarn, pnpm and Cargo projects in 12 worktrees, in the states that agents leave",
		Requirements: []string{"npm", "yarn", "pnpm", "cargo", debianCrates + "/clap-4*"},
		build:        generateFleet,
	},
	{
		Name:         "source",
		Description:  "Linux's source tree, 3 checkouts",
		Requirements: []string{linuxSource},
		build:        generateSourceTree,
	},
	{
		Name:        "many",
		Description: "200 checkouts of 40 generated files",
		build:       newSyntheticGenerator(200, 40),
	},
	{
		Name:        "240k",
		Description: "8 checkouts of 30,000 generated files",
		build:       newSyntheticGenerator(8, 30_000),
	},
	{
		Name:        "2400k",
		Description: "8 checkouts of 300,000 generated files",
		build:       newSyntheticGenerator(8, 300_000),
	},
}

// NewCloneRecipe returns a recipe that clones the user's repository, which is only read.
// installScript, if not empty, is a shell script that runs in each checkout.
func NewCloneRecipe(path, installScript string) Recipe {
	name := "own-" + filepath.Base(path)
	if installScript != "" {
		// A corpus that another script installed must not be reused.
		name += fmt.Sprintf("-%08x", uint32(xxhash.Sum64String(installScript)))
	}
	return Recipe{Name: name, Description: path + ", 4 checkouts", build: func(b *builder) {
		b.runProgram(b.dir, "git", "clone", "--quiet", "--bare", "--no-local", "--", path, "origin.git")
		b.runProgram(b.dir, "git", "clone", "--quiet", "--no-local", "origin.git", b.mainCheckout)
		b.writeFile(b.mainCheckout, ".git/info/exclude", "/.claude/\n")
		for _, checkout := range append(b.addWorktrees(4), b.mainCheckout) {
			b.runProgram(checkout, "sh", "-ec", installScript)
		}
	}}
}

// FindMissingRequirement returns the first of Requirements that is not installed, or "".
func (r Recipe) FindMissingRequirement() string {
	for _, requirement := range r.Requirements {
		matches, _ := filepath.Glob(requirement)
		if _, err := exec.LookPath(requirement); err != nil && (!filepath.IsAbs(requirement) || len(matches) == 0) {
			return requirement
		}
	}
	return ""
}

// GetMainCheckout returns the main checkout of the corpus in dir.
func GetMainCheckout(dir string) string { return filepath.Join(dir, "shop") }

// ListCheckouts returns the main checkout of the corpus in dir, then its worktrees.
func ListCheckouts(dir string) []string {
	worktrees, _ := filepath.Glob(filepath.Join(GetMainCheckout(dir), ".claude/worktrees/*"))
	return append([]string{GetMainCheckout(dir)}, worktrees...)
}

// Build makes the corpus in dir, unless an earlier run finished doing so.
func (r Recipe) Build(ctx context.Context, dir string) error {
	markerPath := dir + ".done"
	if _, err := os.Stat(markerPath); err == nil {
		return nil
	}
	b := &builder{ctx: ctx, dir: dir, mainCheckout: GetMainCheckout(dir)}
	b.err = errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o777))
	r.build(b)
	if b.err != nil {
		return fmt.Errorf("corpus %s: %w", r.Name, b.err)
	}
	return os.WriteFile(markerPath, nil, 0o666)
}
