package git

import (
	"context"
	"errors"
	"strings"
)

// StopFsmonitor stops the fsmonitor daemon of the work tree, and waits until it has
// closed its socket. It succeeds if no daemon is running.
func (g Client) StopFsmonitor(ctx context.Context) error {
	err := g.buildCommand(ctx, "fsmonitor--daemon", "stop").run()
	if gitErr, ok := errors.AsType[*Error](err); ok && strings.Contains(gitErr.Stderr, "is not running") {
		return nil
	}
	return err
}
