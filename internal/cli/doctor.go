package cli

import (
	"context"
	"errors"

	"wtjanitor/doctor"
	"wtjanitor/internal/git"
	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/scan"

	"github.com/spf13/cobra"
)

func newDoctorCommand(s *session) *cobra.Command {
	var scope searchScope
	command := &cobra.Command{
		Use:   "doctor [PATH...]",
		Short: "Check the setup, and name a fix for each finding",
		Long: `Check git, the daily sweep and, for each repository, reflink support, the sweep
policy, Claude Code's hooks, interrupted operations and the store. Changes nothing.

The exit code is 3 if a check finds an error. Advice does not affect it.`,
		Example: `  wtjanitor doctor
  wtjanitor doctor --all --json`,
		RunE: func(command *cobra.Command, args []string) error {
			scope.paths = args
			return runDoctor(command.Context(), s, scope)
		},
	}
	scope.addFlags(command)
	return command
}

func runDoctor(ctx context.Context, s *session, scope searchScope) error {
	diagnosis := doctor.Diagnosis{Schedule: doctor.DiagnoseSchedule(ctx)}
	diagnosis.GitVersion, diagnosis.GitErr = git.ReadVersion(ctx)
	var found scan.SearchResult
	if diagnosis.GitErr == nil {
		var err error
		found, err = scope.findRepositories(ctx)
		// Outside a repository, the other checks still apply.
		if _, isOutsideRepository := errors.AsType[*usageError](err); err != nil && !isOutsideRepository {
			return err
		}
	}
	s.reportErrors(found.Errors)
	for _, location := range found.Locations {
		repo, err := scan.Open(ctx, location)
		if err != nil {
			s.reportError(err)
			continue
		}
		err = s.stderr.ShowProgress("Checking", func(counter *progress.Counter) error {
			diagnosis.Repositories = append(diagnosis.Repositories, doctor.DiagnoseRepository(ctx, repo, counter))
			return ctx.Err()
		})
		if err != nil {
			return err
		}
	}
	document := view.NewDoctorDocument(diagnosis)
	s.printDocument(document)
	if document.HasErrors() {
		return exitPartial
	}
	return nil
}
