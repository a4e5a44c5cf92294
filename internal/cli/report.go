package cli

import (
	"context"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/view"
	"wtjanitor/report"
	"wtjanitor/scan"
	"wtjanitor/scan/usage"

	"github.com/spf13/cobra"
)

// terminalRowLimit is the default of --top on a terminal.
const terminalRowLimit = 40

type reportOptions struct {
	scope   searchScope
	effort  usage.Effort
	sortKey view.SortKey
	// rowLimit is zero for no limit.
	rowLimit int
}

func newReportCommand(s *session) *cobra.Command {
	options := reportOptions{scope: searchScope{searchesWorkingDir: true}, sortKey: view.SortBySize}
	command := &cobra.Command{
		Use:   "report [PATH...]",
		Short: "Show each worktree's disk usage, and what can be freed",
		Long: `Show each worktree's disk usage, and what can be freed. Writes nothing.

A PATH inside any worktree selects that whole repository; any other directory is
searched for repositories. SIZE is what du reports. FREES is what deleting that
one worktree would free. A figure marked ~ is estimated from a sample.`,
		Example: `  wtjanitor report
  wtjanitor report ~/src --sort idle
  wtjanitor report --exact --json`,
		RunE: func(command *cobra.Command, args []string) error {
			options.scope.paths = args
			if !command.Flags().Changed("top") && s.stdout.IsTerminal {
				options.rowLimit = terminalRowLimit
			}
			return runReport(command.Context(), s, options)
		},
	}
	options.scope.addFlags(command)
	addExactFlag(command, &options.effort)
	command.Flags().IntVar(&options.rowLimit, "top", 0, "list `N` worktrees and sum the rest; 0 lists all (default on a terminal: 40)")
	addChoiceFlag(command, &options.sortKey, "sort", "order by `KEY` (default size)", view.ListSortKeys()...)
	return command
}

func runReport(ctx context.Context, s *session, options reportOptions) error {
	found, err := options.scope.findRepositories(ctx)
	if err != nil {
		return err
	}
	repos, err := s.openSearchResult(ctx, found, readAccess)
	if err != nil {
		return err
	}
	var result *report.Report
	err = s.inspect(ctx, repos, scan.Scope{}, highHeapGrowth, func(snapshots []*scan.Snapshot, reporter progress.Reporter) (err error) {
		buildOptions := report.Options{Effort: options.effort, FindsUnownedOrphans: options.scope.isAll, Locations: found.Locations}
		result, err = report.Build(ctx, snapshots, buildOptions, reporter)
		return err
	})
	if err != nil {
		return err
	}
	document := view.NewReportDocument(result, view.ReportOptions{
		SortKey:           options.sortKey,
		RowLimit:          options.rowLimit,
		ScopeArgs:         options.scope.formatArgs(),
		ListsLargestFirst: options.scope.isAll,
	})

	// The JSON document lists the errors, so it follows them. Text precedes them, so that they stay on the screen.
	if s.globals.isJSON {
		s.reportScanErrors(result)
		s.writeJSON(document)
		return nil
	}
	s.printDocument(document)
	s.reportScanErrors(result)
	if !s.globals.isQuiet {
		document.PrintWarnings(s.stderr)
	}
	return nil
}

func (s *session) reportScanErrors(result *report.Report) {
	for _, repo := range result.Repositories {
		s.reportErrors(repo.Errors)
		if repo.Evaluation.Threshold.Err != nil {
			s.warn(view.DescribeUnknownThreshold(repo.Evaluation))
		}
	}
	s.reportError(view.NewComparisonError(result.Usage))
}
