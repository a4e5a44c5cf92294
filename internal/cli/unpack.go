package cli

import (
	"context"
	"errors"
	"slices"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/store"
	"wtjanitor/internal/view"
	"wtjanitor/pack"

	"github.com/spf13/cobra"
)

func newUnpackCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "unpack [WORKTREE...]",
		Short: "Restore the artifacts that pack or strip stored",
		Long: `Restore the artifacts that pack or strip stored, with their modes, mtimes, links
and extended attributes. The default is the current worktree. It asks for no
confirmation, and succeeds if nothing is packed.

A newer install or build is never overwritten: the stored one then stays in a
restore record. Files that were added to the stubs are kept.`,
		Example: `  wtjanitor unpack
  wtjanitor unpack fix-login`,
		ValidArgsFunction: completeWorktrees,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = []string{"."}
			}
			return runUnpack(command.Context(), s, args)
		},
	}
}

func runUnpack(ctx context.Context, s *session, names []string) error {
	worktrees, err := s.openWorktreesOrOrphans(ctx, names, worktreeAccess, resolveEnclosingWorktree)
	if err != nil {
		return err
	}
	var results []*pack.UnpackResult
	var errs []error
	err = s.stderr.ShowProgress("Unpacking", func(counter *progress.Counter) error {
		for _, worktree := range worktrees {
			result, err := pack.Unpack(ctx, worktree, pack.UnpackOptions{}, counter)
			if err != nil {
				errs = append(errs, err)
			} else {
				results = append(results, result)
			}
		}
		return ctx.Err()
	})
	if err != nil || len(results) == 0 {
		return errors.Join(errs...)
	}
	for _, result := range results {
		s.reportRecoveries(result.Recoveries)
		errs = slices.Concat(errs, result.Errors, view.ListExtractionErrors(result.Worktree.Path, result.Artifacts))
	}
	s.reportErrors(errs)
	document := view.NewUnpackDocument(results...)
	s.printDocument(document)
	document.PrintWarnings(s.stderr)
	// Damage is a partial success, since all that is intact has been restored.
	if slices.ContainsFunc(errs, func(err error) bool { return !errors.Is(err, store.ErrDamaged) }) {
		return exitFailure
	}
	return nil
}
