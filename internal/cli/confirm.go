package cli

import (
	"context"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/term"
	"wtjanitor/internal/view"
)

// confirmationMode says how a plan is confirmed. A command derives it from the flags once.
type confirmationMode uint8

const (
	// previewOnly prints the plan and never applies it.
	previewOnly confirmationMode = iota
	// preconfirmed applies the plan without a prompt.
	preconfirmed
	// interactive prompts on the terminal.
	interactive
	// unconfirmable has neither --yes nor a terminal, so a plan with work is a usage error.
	unconfirmable
)

func (s *session) getConfirmationMode(isDryRun bool) confirmationMode {
	switch {
	case isDryRun:
		return previewOnly
	case s.globals.isConfirmed:
		return preconfirmed
	case s.confirm != nil, term.IsTerminal(s.stdin) && s.stderr.IsTerminal:
		return interactive
	default:
		return unconfirmable
	}
}

// getAccess requires the lock only if the plan can be applied. Taking the lock runs
// recovery, and printing a plan must change nothing.
func (m confirmationMode) getAccess() accessMode {
	if m == preconfirmed || m == interactive {
		return deferredWriteAccess
	}
	return readAccess
}

// confirmAndApply prints plan, obtains confirmation, calls apply and prints its result.
// With --json it writes one document: the result if apply ran, and otherwise the plan.
func (s *session) confirmAndApply(
	ctx context.Context, mode confirmationMode, plan view.PlanDocument, apply func(progress.Reporter) view.ResultDocument,
) error {
	needsReview := plan.HasWork() && mode != preconfirmed
	if !s.globals.isJSON && (!s.globals.isQuiet || needsReview) {
		plan.PrintPlan(s.stdout)
	}
	isConfirmed, err := s.confirmPlan(ctx, mode, plan)
	if err != nil || !isConfirmed {
		if s.globals.isJSON {
			s.writeJSON(plan)
		}
		return err
	}

	var result view.ResultDocument
	err = s.stderr.ShowProgress("Working", func(counter *progress.Counter) error {
		result = apply(counter)
		return ctx.Err()
	})
	s.state.freedBytes = result.GetFreedBytes()
	if s.globals.isJSON {
		s.writeJSON(result)
	} else {
		result.PrintResult(s.stdout, s.globals.isQuiet)
	}
	return err
}

func (s *session) confirmPlan(ctx context.Context, mode confirmationMode, plan view.PlanDocument) (bool, error) {
	switch {
	case mode == preconfirmed:
		return true, ctx.Err()
	case mode == previewOnly, !plan.HasWork():
		return false, ctx.Err()
	case mode == unconfirmable:
		return false, newUsageError("nothing was changed; add --yes to apply this plan")
	case s.confirm != nil:
		return s.confirm(ctx)
	}
	// The user must see the plan at the prompt, even if standard output is redirected or JSON.
	if s.globals.isJSON || !s.stdout.IsTerminal {
		plan.PrintPlan(s.stderr)
	}
	return s.stderr.Confirm(ctx, s.stdin, "Go ahead?")
}
