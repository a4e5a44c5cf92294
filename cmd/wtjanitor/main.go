// Wtjanitor reports and reduces the disk usage of git worktrees. This package only starts
// the process; internal/cli implements the commands.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"wtjanitor/internal/cli"
)

// version is set by the linker in a release build.
var version string

// getVersion falls back to the module version that Go records in the binary.
func getVersion() string {
	if info, ok := debug.ReadBuildInfo(); version == "" && ok {
		return info.Main.Version
	}
	return version
}

// listStopSignals omits SIGHUP if it was inherited as ignored, as under nohup.
func listStopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) {
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), listStopSignals()...)
	// The first signal lets a change roll back; a second one terminates the process.
	context.AfterFunc(ctx, stop)
	os.Exit(cli.Run(ctx, cli.Invocation{
		Args:    os.Args[1:],
		Stdin:   os.Stdin,
		Stdout:  os.Stdout,
		Stderr:  os.Stderr,
		Version: getVersion(),
	}))
}
