package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/view"
	"wtjanitor/pack"
	"wtjanitor/scan"
	"wtjanitor/seed"
)

// seedOptions holds the flags of seed, which new also accepts.
type seedOptions struct {
	sharing          sharingFlags
	skipDependencies bool
	shouldInstall    bool
	isHook           bool
}

func (o *seedOptions) addFlags(command *cobra.Command, hookUsage string) {
	o.sharing.addFlags(command)
	command.Flags().BoolVar(&o.skipDependencies, "no-deps", false, "do not copy dependency trees such as node_modules")
	command.Flags().BoolVar(&o.shouldInstall, "install", false, "run the frozen install of npm, pnpm, Yarn, Bun or uv where no tree can be copied")
	command.MarkFlagsMutuallyExclusive("install", "no-deps")
	command.Flags().BoolVar(&o.isHook, "hook", false, hookUsage)
}

func (o *seedOptions) toEngineOptions() seed.Options {
	return seed.Options{SkipDependencies: o.skipDependencies, Mode: o.sharing.mode, AllowLinks: !o.sharing.needsRiskAcceptance()}
}

func newSeedCommand(s *session) *cobra.Command {
	var options seedOptions
	command := &cobra.Command{
		Use:   "seed [WORKTREE]",
		Short: "Copy dependencies and ignored files into a worktree",
		Long: `Copy the ignored files that .worktreeinclude lists into a worktree, and clone
dependency trees from another worktree that has the same lockfile. A packed
worktree is unpacked. No file is overwritten and, without --install, no script is
run. The commands that you still need to run are printed.`,
		Example: `  wtjanitor seed fix-login
  wtjanitor seed fix-login --no-deps`,
		Args:              validateArgsUnlessHook(&options.isHook, cobra.MaximumNArgs(1)),
		ValidArgsFunction: completeWorktrees,
		RunE: func(command *cobra.Command, args []string) error {
			return runSeed(command.Context(), s, options, args)
		},
	}
	options.addFlags(command, "run as a Claude Code hook: seed the worktree at the input's cwd, and always exit 0")
	return command
}

func runSeed(ctx context.Context, s *session, options seedOptions, args []string) error {
	if options.isHook {
		// Standard output would enter the model's context, and a failure would stop the agent.
		s.reportError(runSeedHook(ctx, s.withStdoutOnStderr(), options))
		return exitSuccess
	}
	name := "."
	if len(args) > 0 && args[0] != "" {
		name = args[0]
	}
	worktree, err := openWorktreeToSeed(ctx, name)
	if err != nil {
		return err
	}
	return s.seedAndPrint(ctx, worktree, options)
}

func runSeedHook(ctx context.Context, s *session, options seedOptions) error {
	input, err := agent.ParseHookInput(s.stdin)
	if err != nil {
		return err
	}
	if input.Cwd == "" {
		return errors.New(`the hook's input has no "cwd" field`)
	}
	// Most agents start in a main checkout, and must not wait for the lock there.
	worktree, err := openWorktreeToSeed(ctx, input.Cwd)
	if errors.Is(err, git.ErrNotRepository) || errors.Is(err, scan.ErrNoCommits) {
		return nil
	}
	if err != nil || worktree.IsMain {
		return err
	}
	return s.seedAndPrint(ctx, worktree, options)
}

// openWorktreeToSeed finds the worktree that name refers to, while other processes may be adding worktrees.
func openWorktreeToSeed(ctx context.Context, name string) (*scan.Worktree, error) {
	locations, err := runWithGitVersionCheck(ctx, func() ([]scan.Location, error) { return locateWorktreeArgs(ctx, []string{name}) })
	if err != nil {
		return nil, err
	}
	repo, err := seed.OpenRepository(ctx, locations[0])
	if err != nil {
		return nil, err
	}
	worktree, err := resolveEnclosingWorktree(repo, name)
	if err != nil {
		return nil, err
	}
	return worktree, worktree.CheckPresent()
}

// lockWorktreePath acquires the lock of the worktree at path, which need not exist. It then
// lists the repository, because acquiring the lock recovers the operations of a killed process.
func (s *session) lockWorktreePath(ctx context.Context, location scan.Location, path string) (*scan.Repository, *repolock.Lock, error) {
	lock, err := repolock.AcquireWorktree(ctx, location.GitDir, path, lockTimeout)
	if err != nil {
		return nil, nil, err
	}
	s.locks.Add(lock)
	s.reportRecoveries(lock.Recoveries)
	repo, err := seed.OpenRepository(ctx, location)
	return repo, lock, err
}

func (s *session) seedAndPrint(ctx context.Context, worktree *scan.Worktree, options seedOptions) error {
	unpackedPaths, err := s.unpackBeforeSeeding(ctx, worktree, options)
	if err != nil {
		return err
	}
	result, err := s.seedWorktree(ctx, worktree, options)
	if err != nil {
		return err
	}
	if options.shouldInstall {
		result = result.RunInstalls(ctx, s.stderr.Writer)
	}
	s.reportErrors(result.Errors)
	document := view.NewSeedDocument(result, unpackedPaths)
	switch {
	case s.globals.isJSON:
		s.writeJSON(document)
	case !document.IsEmpty():
		document.PrintText(s.stdout)
	case !s.globals.isQuiet && !options.isHook:
		view.PrintNothingToSeed(s.stdout)
	}
	return nil
}

// unpackBeforeSeeding unpacks worktree if it is packed, and returns the paths of the
// artifacts that it extracted. The caller must not hold the worktree's lock.
func (s *session) unpackBeforeSeeding(ctx context.Context, worktree *scan.Worktree, options seedOptions) ([]string, error) {
	if options.skipDependencies {
		return nil, nil
	}
	var result *pack.UnpackResult
	err := s.stderr.ShowProgress("Unpacking", func(counter *progress.Counter) (err error) {
		result, err = pack.Unpack(ctx, worktree, pack.UnpackOptions{SkipStripped: true}, counter)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.reportRecoveries(result.Recoveries)
	s.reportErrors(result.Errors)
	s.reportErrors(view.ListExtractionErrors(worktree.Path, result.Artifacts))
	view.NewUnpackDocument(result).PrintWarnings(s.stderr)
	var paths []string
	for _, extraction := range result.Artifacts {
		if extraction.Status == pack.Extracted {
			paths = append(paths, string(extraction.Artifact.Path))
		}
	}
	return paths, nil
}

// seedWorktree plans and applies the seeding of a worktree, and holds its lock meanwhile.
func (s *session) seedWorktree(ctx context.Context, worktree *scan.Worktree, options seedOptions) (seed.Result, error) {
	location := scan.Location{GitDir: worktree.Repo.Git.GitDir, SearchPath: worktree.Repo.Path}
	repo, lock, err := s.lockWorktreePath(ctx, location, worktree.Path)
	if err != nil {
		return seed.Result{}, err
	}
	defer lock.Release()
	worktree, err = resolveExactWorktree(repo, worktree.Path)
	if err == nil {
		err = worktree.CheckPresent()
	}
	if err != nil {
		return seed.Result{}, err
	}
	var plan *seed.Plan
	err = s.stderr.ShowProgress("Scanning", func(counter *progress.Counter) (err error) {
		plan, err = seed.NewPlan(ctx, worktree, options.toEngineOptions(), counter)
		return err
	})
	if err != nil {
		return seed.Result{}, err
	}
	view.PrintIsolationWarning(s.stderr, plan.Options.Mode, plan.Links)
	var result seed.Result
	err = s.stderr.ShowProgress("Copying", func(counter *progress.Counter) (err error) {
		result, err = plan.Apply(ctx, lock, counter)
		return err
	})
	if _, ok := errors.AsType[*seed.LinksNotAllowedError](err); ok {
		return seed.Result{}, errIsolationRiskNotAccepted
	}
	return result, err
}
