package cli

import (
	"context"
	"slices"
	"strings"

	"wtjanitor/internal/term"
	"wtjanitor/scan"

	"github.com/spf13/cobra"
)

func registerFlagCompletion(command *cobra.Command, name string, complete cobra.CompletionFunc) {
	cobra.CheckErr(command.RegisterFlagCompletionFunc(name, complete)) // fails only for an undefined flag
}

// newRepositoryCompletion completes the names that listNames returns for the current repository.
// It omits a name with a control character, which the shell would split into several.
func newRepositoryCompletion(listNames func(context.Context, *scan.Repository) []string) cobra.CompletionFunc {
	return func(command *cobra.Command, _ []string, prefix string) ([]string, cobra.ShellCompDirective) {
		ctx := command.Context()
		repo, err := readEnclosingRepository(ctx, ".")
		if err != nil {
			return nil, cobra.ShellCompDirectiveFilterDirs
		}
		names := slices.DeleteFunc(listNames(ctx, repo), func(name string) bool {
			return !strings.HasPrefix(name, prefix) || term.Escape(name) != name
		})
		slices.Sort(names)
		return slices.Compact(names), cobra.ShellCompDirectiveNoFileComp
	}
}

var completeWorktrees = newRepositoryCompletion(func(_ context.Context, repo *scan.Repository) []string {
	var labels []string
	for _, worktree := range repo.Worktrees {
		labels = append(labels, worktree.GetLabel())
	}
	return labels
})
