package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"wtjanitor/benchmarks/corpus"
	"wtjanitor/internal/disk"
)

// hostFilesystem selects the filesystem of the work directory, which other processes also write to.
const hostFilesystem = "here"

// environment is one corpus on one filesystem, which can be reset to its initial state.
type environment struct {
	workDir        string
	builtCorpusDir string
	corpus         string
	filesystem     string
	// corpusBytes is the corpus's allocated size, to which tolerances are relative.
	corpusBytes      int64
	supportsReflinks bool

	isMounted bool
	// appliedSetupScript is the setup script that has run since the last reset.
	appliedSetupScript string
	// isDirty is true if a destructive job has run since the last reset.
	isDirty bool
}

func (env *environment) getMountPoint() string   { return filepath.Join(env.workDir, "stage") }
func (env *environment) getCorpusDir() string    { return filepath.Join(env.getMountPoint(), "corpus") }
func (env *environment) getMainCheckout() string { return corpus.GetMainCheckout(env.getCorpusDir()) }
func (env *environment) getBaseImage() string    { return filepath.Join(env.workDir, "pristine.img") }
func (env *environment) getWorkingImage() string { return filepath.Join(env.workDir, "working.img") }

func runProgram(ctx context.Context, args ...string) error {
	if output, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", strings.Join(args, " "), err, output)
	}
	return nil
}

func removeTree(path string) error { return disk.RemoveTree(context.Background(), path) }

func (env *environment) open(ctx context.Context) error {
	logProgress("staging %s on %s", env.corpus, env.filesystem)
	if err := os.MkdirAll(env.getMountPoint(), 0o777); err != nil {
		return err
	}
	if env.filesystem != hostFilesystem {
		if err := env.makeImage(ctx); err != nil {
			return err
		}
	}
	err := errors.Join(removeTree(env.getCorpusDir()), corpus.Copy(ctx, env.builtCorpusDir, env.getCorpusDir()))
	if err == nil {
		env.corpusBytes, err = parseKibibytes(env.runScript(ctx, "du -sk ."))
	}
	sharing, _ := disk.ProbeByCloning(env.getMountPoint()) // unknown counts as no
	env.supportsReflinks = sharing.SupportsReflinks()
	return err
}

func (env *environment) makeImage(ctx context.Context) error {
	// The image is sparse, so its size is only an upper bound. ext4 needs an inode for each small file.
	mkfs := map[string][]string{
		"ext4":  {"mkfs.ext4", "-q", "-i", "8192", "-E", "lazy_itable_init=0,lazy_journal_init=0"},
		"xfs":   {"mkfs.xfs", "-q"},
		"btrfs": {"mkfs.btrfs", "-q"},
	}[env.filesystem]
	if mkfs == nil {
		return fmt.Errorf("unknown filesystem %q, expected ext4, xfs, btrfs or here", env.filesystem)
	}
	image := env.getBaseImage()
	if err := removeTree(image); err != nil {
		return err
	}
	if err := os.WriteFile(image, nil, 0o600); err != nil {
		return err
	}
	if err := os.Truncate(image, 40<<30); err != nil {
		return err
	}
	if err := runProgram(ctx, append(mkfs, image)...); err != nil {
		return err
	}
	return env.mount(ctx, image)
}

func (env *environment) mount(ctx context.Context, image string) error {
	err := runProgram(context.WithoutCancel(ctx), "mount", "-o", "loop", image, env.getMountPoint())
	env.isMounted = err == nil
	return err
}

func (env *environment) unmount() error {
	if !env.isMounted {
		return nil
	}
	env.isMounted = false
	return runProgram(context.Background(), "umount", env.getMountPoint())
}

func (env *environment) close() error {
	if err := env.unmount(); err != nil {
		return err
	}
	return errors.Join(removeTree(env.getBaseImage()), removeTree(env.getWorkingImage()), removeTree(env.getMountPoint()))
}

// prepareCorpus gives j a fresh corpus on which its setup script has run. The
// base image stays mounted until something is about to change it.
func (env *environment) prepareCorpus(ctx context.Context, j job) (err error) {
	modifiesCorpus := j.isDestructive || j.setupScript != ""
	if env.isDirty || env.appliedSetupScript != j.setupScript || modifiesCorpus && env.isMounted && !disk.Exists(env.getWorkingImage()) {
		if err := env.resetCorpus(ctx); err != nil {
			return err
		}
		if _, err := env.runScript(ctx, j.setupScript); err != nil {
			return err
		}
	}
	env.appliedSetupScript = j.setupScript
	env.isDirty = j.isDestructive
	return nil
}

// undoRun reverts a run of t, so that the next run needs no reset.
func (env *environment) undoRun(ctx context.Context, t tool) error {
	_, err := env.runScript(ctx, t.undoScript+"\nsync")
	env.isDirty = err != nil
	return err
}

func (env *environment) resetCorpus(ctx context.Context) error {
	if env.filesystem == hostFilesystem {
		return errors.Join(removeTree(env.getCorpusDir()), corpus.Copy(ctx, env.builtCorpusDir, env.getCorpusDir()))
	}
	if err := env.unmount(); err != nil {
		return err
	}
	if err := removeTree(env.getWorkingImage()); err != nil {
		return err
	}
	if err := runProgram(ctx, "cp", "--sparse=always", env.getBaseImage(), env.getWorkingImage()); err != nil {
		return err
	}
	return env.mount(ctx, env.getWorkingImage())
}

// buildCommand returns a shell script to run in the main checkout, where wtjanitor
// is the build under test and has a separate HOME.
func (env *environment) buildCommand(ctx context.Context, script string) *exec.Cmd {
	command := exec.CommandContext(ctx, "sh", "-ec", script)
	command.Dir = env.getMainCheckout()
	command.Env = append(os.Environ(), "PATH="+env.workDir+"/bin:"+os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=/dev/null", "LC_ALL=C")
	variables := []string{"CLAUDE_CONFIG_DIR", "CODEX_HOME", "XDG_STATE_HOME", "XDG_DATA_HOME"}
	if strings.Contains(script, "wtjanitor") {
		variables = append(variables, "HOME") // npm needs the real one, for its cache
	}
	for _, name := range variables {
		command.Env = append(command.Env, name+"="+env.workDir+"/home")
	}
	return command
}

func (env *environment) runScript(ctx context.Context, script string) (string, error) {
	output, err := env.buildCommand(ctx, script).Output()
	return string(output), describeFailure(script, err)
}

func describeFailure(script string, err error) error {
	if exit, isExitErr := errors.AsType[*exec.ExitError](err); isExitErr {
		return fmt.Errorf("%s: %w\n%s", script, err, exit.Stderr)
	}
	return err
}
