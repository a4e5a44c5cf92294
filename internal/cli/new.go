package cli

import (
	"cmp"
	"context"
	"errors"
	"path/filepath"

	"github.com/spf13/cobra"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/view"
	"wtjanitor/scan"
	"wtjanitor/seed"
)

// newOptions holds the flags of the new command.
type newOptions struct {
	seedOptions
	base       string
	branch     string
	dir        string
	sparseDirs []string
}

func newNewCommand(s *session) *cobra.Command {
	var options newOptions
	command := &cobra.Command{
		Use:   "new NAME",
		Short: "Create a worktree with its dependencies and ignored files",
		Long: `Create the worktree .claude/worktrees/NAME on the branch worktree-NAME, then seed
it as wtjanitor seed does. If the filesystem supports reflinks, its files share
storage with the main checkout. The worktree's path is the only line on standard
output. Submodules are checked out from the main checkout's copies, and the
post-checkout hook runs last. An existing worktree is reused, never reset.
Nothing is fetched, except by --install.`,
		Example: `  wtjanitor new add-search
  wtjanitor new add-search --install
  wtjanitor new web-only --sparse apps/web --sparse packages/ui
  wtjanitor new hotfix --base origin/main --branch hotfix --dir ../hotfix`,
		Args:              validateArgsUnlessHook(&options.isHook, cobra.ExactArgs(1)),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			return runNew(command.Context(), s, options, args)
		},
	}
	flags := command.Flags()
	flags.StringVar(&options.base, "base", "", "start the branch at `REF`, overriding worktree.baseRef")
	flags.StringVar(&options.branch, "branch", "", "use `BRANCH` instead of worktree-NAME")
	flags.StringVar(&options.dir, "dir", "", "create the worktree at `DIR`")
	flags.StringArrayVar(&options.sparseDirs, "sparse", nil, "check out only `DIR`; may be repeated")
	registerFlagCompletion(command, "sparse", completeDirectories)
	options.addFlags(command, "run as Claude Code's WorktreeCreate hook")
	return command
}

func runNew(ctx context.Context, s *session, options newOptions, args []string) error {
	request, err := s.readCreateRequest(options, args)
	if err != nil {
		return err
	}
	destination, err := locateDestination(ctx, request)
	if err != nil {
		return err
	}
	var unpackedPaths []string
	if destination.worktree != nil {
		unpackedPaths, err = s.unpackBeforeSeeding(ctx, destination.worktree, options.seedOptions)
		if err != nil {
			return err
		}
	}
	repo, lock, err := s.lockWorktreePath(ctx, destination.location, destination.path)
	if err != nil {
		return err
	}
	plan, err := seed.NewCreatePlan(ctx, repo, request, options.toEngineOptions())
	if err != nil {
		return err
	}
	for _, warning := range view.ListCreateWarnings(plan) {
		s.warn(warning)
	}
	result, err := s.createWorktree(ctx, plan, lock)
	if err != nil {
		return err
	}
	lock.Release()
	if options.shouldInstall {
		result = result.RunInstalls(ctx, s.stderr.Writer)
	}
	hookErr := plan.RunPostCheckout(ctx, result, s.stderr.Writer)
	if ctx.Err() != nil {
		return ctx.Err()
	}
	s.reportErrors(result.Errors)
	s.reportErrors(view.ListSubmoduleErrors(result))
	s.reportError(hookErr)
	if err := s.printCreateDocument(view.NewCreateDocument(plan, result, unpackedPaths)); err != nil {
		return err
	}
	if options.isHook {
		return exitSuccess // The worktree is usable, and Claude Code would discard it on any other code.
	}
	return nil
}

// readCreateRequest takes the name and the working directory from args or, for a hook, from standard input.
func (s *session) readCreateRequest(options newOptions, args []string) (seed.Request, error) {
	request := seed.Request{
		Name:       cmp.Or(args...),
		Dir:        options.dir,
		Branch:     options.branch,
		Base:       options.base,
		SparseDirs: options.sparseDirs,
		WorkingDir: disk.ResolvePath("."),
	}
	if !options.isHook {
		return request, nil
	}
	input, err := agent.ParseHookInput(s.stdin)
	if err != nil {
		return seed.Request{}, err
	}
	if input.Name == "" {
		return seed.Request{}, errors.New(`the hook's input has no "name" field`)
	}
	request.Name = agent.FlattenClaudeWorktreeName(input.Name)
	request.WorkingDir = disk.ResolvePath(cmp.Or(input.Cwd, "."))
	if startDir := agent.GetClaudeStartDir(); startDir != "" {
		request.SettingsDir = disk.ResolvePath(startDir)
	} else if disk.Exists(filepath.Join(request.WorkingDir, ".claude")) {
		request.SettingsDir = request.WorkingDir
	}
	return request, nil
}

// newDestination is where a request puts its worktree.
type newDestination struct {
	location scan.Location
	path     string
	// worktree is the one that is already at path, or nil.
	worktree *scan.Worktree
}

func locateDestination(ctx context.Context, request seed.Request) (newDestination, error) {
	location, err := runWithGitVersionCheck(ctx, func() (scan.Location, error) { return scan.Locate(ctx, request.WorkingDir) })
	if err != nil {
		return newDestination{}, err
	}
	repo, err := seed.OpenRepository(ctx, location)
	if err != nil {
		return newDestination{}, err
	}
	destination := newDestination{location: location}
	destination.path, err = seed.ResolveDestination(ctx, repo, request)
	if worktree := repo.FindWorktreeContaining(destination.path); worktree != nil && worktree.Path == destination.path {
		destination.worktree = worktree
	}
	return destination, err
}

// createWorktree applies plan. The isolation warning follows it, because the
// links are not known until the worktree is checked out.
func (s *session) createWorktree(ctx context.Context, plan *seed.CreatePlan, lock *repolock.Lock) (seed.Result, error) {
	var result seed.Result
	err := s.stderr.ShowProgress("Creating", func(counter *progress.Counter) (err error) {
		result, err = plan.Apply(ctx, lock, counter)
		return err
	})
	if refused, ok := errors.AsType[*seed.LinksNotAllowedError](err); ok {
		view.PrintIsolationWarning(s.stderr, plan.Options.Mode, refused.Links)
		if rollbackErr, ok := errors.AsType[*seed.RollbackError](err); ok {
			s.reportError(rollbackErr)
		}
		return seed.Result{}, errIsolationRiskNotAccepted
	}
	if err != nil {
		return seed.Result{}, err
	}
	view.PrintIsolationWarning(s.stderr, plan.Options.Mode, result.Plan.Links)
	return result, nil
}

// printCreateDocument leaves standard output to the JSON document or the worktree's path.
func (s *session) printCreateDocument(document *view.SeedDocument) error {
	if !document.IsCreated && !s.globals.isQuiet {
		view.PrintWorktreeReused(s.stderr)
	}
	if s.globals.isJSON {
		s.writeJSON(document)
		return nil
	}
	document.PrintText(s.stderr)
	return document.PrintPath(s.stdout)
}
