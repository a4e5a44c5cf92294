package cli

import (
	"context"
	"fmt"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/view"
	"wtjanitor/restore"
)

func listRecords(ctx context.Context, s *session) error {
	repo, err := s.openEnclosingRepository(ctx, readAccess)
	if err != nil {
		return err
	}
	records, errs := record.List(repo.Git.GitDir)
	s.reportErrors(errs)
	s.printDocument(view.NewRecordList(records))
	return nil
}

func listAllRecords(ctx context.Context, s *session) error {
	scope := searchScope{isAll: true}
	repos, err := s.openRepositories(ctx, scope, readAccess)
	if err != nil {
		return err
	}
	recordsByPath := map[string][]record.Record{}
	for _, repo := range repos {
		records, errs := record.List(repo.Git.GitDir)
		for _, err := range errs {
			s.reportError(fmt.Errorf("%s: %w", repo.Path, err))
		}
		recordsByPath[repo.Path] = records
	}
	s.printDocument(view.NewGlobalRecordList(recordsByPath))
	return nil
}

func checkRecords(ctx context.Context, s *session) error {
	repo, err := s.openEnclosingRepository(ctx, readAccess)
	if err != nil {
		return err
	}
	var result *restore.CheckResult
	err = s.stderr.ShowProgress("Checking", func(counter *progress.Counter) (err error) {
		result, err = restore.Check(ctx, repo, counter)
		return err
	})
	if err != nil {
		return err
	}
	s.reportErrors(result.Errors)
	s.printDocument(view.NewIntegrityDocument(result))
	return nil
}

// exportRecord needs no confirmation, because it overwrites nothing.
func exportRecord(ctx context.Context, s *session, name string, options restoreOptions) error {
	repo, err := s.openEnclosingRepository(ctx, readAccess)
	if err != nil {
		return err
	}
	plan, err := restore.NewExportPlan(repo, name, options.exportPath)
	if err != nil {
		return err
	}
	document := view.NewExportDocument(plan)
	if !options.isDryRun {
		var result restore.ExportResult
		err := s.stderr.ShowProgress("Exporting", func(counter *progress.Counter) error {
			result = plan.Apply(ctx, counter)
			return result.Err
		})
		if err != nil {
			return err
		}
		s.reportError(result.IncompleteErr)
		document = document.WithResult(result)
	}
	s.printDocument(document)
	return nil
}

func forgetRecords(ctx context.Context, s *session, request restore.ForgetRequest, mode confirmationMode) error {
	repo, err := s.openEnclosingRepository(ctx, mode.getAccess())
	if err != nil {
		return err
	}
	plan, err := restore.NewForgetPlan(ctx, repo, request)
	if err != nil {
		return err
	}
	s.reportErrors(plan.Errors)
	document := view.NewForgetDocument(plan)
	return s.confirmAndApply(ctx, mode, document, func(progress.Reporter) view.ResultDocument {
		lock, err := s.getLock(repo)
		if err != nil {
			s.reportError(err)
			return document
		}
		result := plan.Apply(ctx, lock)
		s.reportErrors(result.Errors)
		return document.WithResult(result)
	})
}
