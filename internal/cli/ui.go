package cli

import (
	"context"
	"errors"
	"io"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/term"
	"wtjanitor/internal/tui"

	"github.com/spf13/cobra"
)

func newUICommand(s *session) *cobra.Command {
	scope := searchScope{searchesWorkingDir: true}
	command := &cobra.Command{
		Use:   "ui [PATH...]",
		Short: "Browse, remove, pack and restore worktrees on an interactive screen",
		Long: `Browse worktrees on an interactive screen. Mark some, choose remove, pack, unpack
or dedupe, review the plan and confirm it. A second tab restores removed worktrees.

The screen is drawn on standard error. Enter quits and prints the path of the
worktree under the cursor on standard output; q quits and prints nothing.`,
		Example: `  wtjanitor ui
  wtjanitor ui --all`,
		RunE: func(command *cobra.Command, args []string) error {
			scope.paths = args
			return runUI(command.Context(), s, scope)
		},
	}
	scope.addFlags(command)
	return command
}

func runUI(ctx context.Context, s *session, scope searchScope) error {
	if !term.IsTerminal(s.stdin) || !s.stderr.IsTerminal || s.globals.isJSON {
		return newUsageError("ui needs a terminal, and has no JSON output; use wtjanitor report")
	}
	backend := &uiBackend{scope: scope, workingDir: disk.ResolvePath(".")}
	chosenPath, err := tui.Run(ctx, backend, s.stdin, s.stderr)
	switch {
	case errors.Is(err, tui.ErrInterrupted):
		return errInterrupted
	case err != nil || chosenPath == "":
		return err
	case s.stdout.IsTerminal:
		s.stdout.PrintLine("%s", chosenPath)
		return nil
	}
	// A script needs the exact bytes.
	_, err = io.WriteString(s.stdout, chosenPath+"\n")
	return err
}
