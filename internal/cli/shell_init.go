package cli

import (
	"wtjanitor/internal/view"

	"github.com/spf13/cobra"
)

func newShellInitCommand(s *session) *cobra.Command {
	return &cobra.Command{
		Use:   "shell-init bash|zsh|fish",
		Short: "Print a shell function that changes into a new or chosen worktree",
		Long: `Print the shell function wtj. "wtj new NAME" creates a worktree and changes into
it. "wtj" opens the interactive screen and changes into the worktree that you
choose. With any other arguments, wtj runs wtjanitor.

In ~/.bashrc or ~/.zshrc:       eval "$(wtjanitor shell-init bash)"
In ~/.config/fish/config.fish:  wtjanitor shell-init fish | source`,
		Example:   "  wtjanitor shell-init bash",
		Args:      cobra.MatchAll(cobra.ExactArgs(1), cobra.OnlyValidArgs),
		ValidArgs: view.ListShells(),
		Run:       func(_ *cobra.Command, args []string) { s.printDocument(view.NewShellInitDocument(args[0])) },
	}
}
