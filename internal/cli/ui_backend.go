package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/record"
	"wtjanitor/internal/repolock"
	"wtjanitor/internal/tui"
	"wtjanitor/internal/view"
	"wtjanitor/report"
	"wtjanitor/scan"
)

// uiBackend runs the commands of this package for the interactive screen.
type uiBackend struct {
	scope      searchScope
	workingDir string

	mutex sync.Mutex
	// found is the result of the first complete search. A later one could fail, since the
	// user can remove the worktree that the scope is relative to.
	found *scan.SearchResult
}

func (b *uiBackend) findRepositories(ctx context.Context) (scan.SearchResult, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.found == nil {
		found, err := b.scope.findRepositories(ctx)
		if err != nil {
			return found, err
		}
		b.found = &found
	}
	return *b.found, nil
}

// Scan implements tui.Backend. It lists every repository before it walks any.
func (b *uiBackend) Scan(ctx context.Context, reporter progress.Reporter, publish func(*view.Overview)) error {
	found, err := b.findRepositories(ctx)
	if err != nil {
		return err
	}
	errs := slices.Clone(found.Errors)
	var repos []*scan.Repository
	recordsByRepo := map[*scan.Repository][]record.Record{}
	publishStage := func(stage report.Stage) { publish(view.NewOverview(stage, recordsByRepo[stage.Repo])) }
	for _, location := range found.Locations {
		repo, err := scan.Open(ctx, location)
		if err == nil {
			repos = append(repos, repo)
			publishStage(report.Stage{Repo: repo})
		} else if location.IsNamed || !errors.Is(err, scan.ErrNoCommits) {
			errs = append(errs, err)
		}
	}
	for _, repo := range repos {
		records, recordErrs := record.List(repo.Git.GitDir)
		recordsByRepo[repo] = records
		errs = append(errs, recordErrs...)
		errs = append(errs, report.Stream(ctx, repo, reporter, publishStage))
	}
	return errors.Join(errs...)
}

// Execute implements tui.Backend, by running the command line of the request.
func (b *uiBackend) Execute(ctx context.Context, request tui.Request, console tui.Console) map[string]string {
	// -C changes the working directory of the process. That fails only if it was removed.
	defer func() { _ = os.Chdir(b.workingDir) }()
	args := slices.Concat([]string{string(request.Action), "--"}, request.Paths)
	// These two commands ask for no confirmation themselves.
	switch request.Action {
	case tui.Restore:
		args = []string{"restore", "-C", request.Paths[0], request.RecordID}
		preview := newConsoleSession(console)
		if preview.execute(ctx, append(args, "--dry-run")) != exitSuccess || !isConfirmedOn(ctx, console) {
			return nil
		}
	case tui.Unpack:
		view.PrintUnpackPlan(console.Output, request.Paths)
		if !isConfirmedOn(ctx, console) {
			return nil
		}
	case tui.Remove, tui.Pack, tui.Dedupe:
	}
	command := newConsoleSession(console)
	_ = command.execute(ctx, args) // the output shows any failure
	return command.state.messagesByPath
}

func isConfirmedOn(ctx context.Context, console tui.Console) bool {
	isConfirmed, err := console.Confirm(ctx)
	return isConfirmed && err == nil
}

func newConsoleSession(console tui.Console) *session {
	return &session{
		stdout:  console.Output,
		stderr:  console.Output,
		confirm: console.Confirm,
		locks:   &repolock.Set{},
		state:   newSessionState(),
	}
}
