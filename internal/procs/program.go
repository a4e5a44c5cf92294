package procs

import "os/exec"

// IsExecutable reports whether a shell would find program, by its path or on PATH.
func IsExecutable(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}
