package cli

import (
	"wtjanitor/dedupe"

	"github.com/spf13/cobra"
)

// sharingFlags holds --mode and --accept-isolation-risk, which the link modes require.
type sharingFlags struct {
	mode                 dedupe.Mode
	acceptsIsolationRisk bool
}

var errIsolationRiskNotAccepted = newUsageError("nothing was changed; links give up isolation, so add --accept-isolation-risk")

func (f *sharingFlags) addFlags(command *cobra.Command) {
	f.mode = dedupe.Reflink
	addChoiceFlag(command, &f.mode, "mode", "share by `MODE` (default reflink)", dedupe.Modes...)
	command.Flags().BoolVar(&f.acceptsIsolationRisk, "accept-isolation-risk", false, "allow hard links or symlinks between worktrees")
}

// needsRiskAcceptance reports that mode gives up isolation and --accept-isolation-risk is absent.
func (f *sharingFlags) needsRiskAcceptance() bool {
	return f.mode != dedupe.Reflink && !f.acceptsIsolationRisk
}
