package main

import (
	"cmp"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"wtjanitor/internal/cli"
	"wtjanitor/internal/fixture"

	"github.com/spf13/cobra"
	"github.com/spf13/cobra/doc"
)

var manDir = flag.String("man", "", "keep the man pages in this directory")

func TestManPages(t *testing.T) {
	t.Parallel()
	dir := cmp.Or(*manDir, t.TempDir())
	root := cli.NewCommandTree()
	root.DisableAutoGenTag = true
	fixture.RequireNoError(t, doc.GenManTree(root, &doc.GenManHeader{Section: "1", Source: "wtjanitor", Manual: "wtjanitor manual"}, dir))
	if page, err := os.ReadFile(filepath.Join(dir, "wtjanitor-sweep.1")); !strings.Contains(string(page), "--merged-after") {
		t.Errorf("the sweep's page lacks its flags: %v", err)
	}
}

// runExample runs commands in the environment that the examples assume: ~/src/shop,
// with a worktree fix-login, a removed one old-spike, and a daily sweep.
func runExample(t *testing.T, script string) {
	t.Helper()
	t.Parallel()
	home := fixture.CreateTempDir(t)
	variables, err := fixture.CreateEnvironment(home)
	fixture.RequireNoError(t, err)
	command := fixture.NewShellCommand(home, `mkdir src; cd src; create_test_repository fix-login old-spike; cd shop; install_dependencies
		(cd .claude/worktrees/fix-login; install_dependencies)
		wtjanitor remove old-spike --yes; wtjanitor schedule install`+"\n"+script)
	command.Env = append(os.Environ(), variables...)
	if out, err := command.CombinedOutput(); err != nil {
		t.Errorf("%s\n%v:\n%s", script, err, out)
	}
}

// listCommands returns root and all of its descendants.
func listCommands(root *cobra.Command) []*cobra.Command {
	commands := []*cobra.Command{root}
	for _, child := range root.Commands() {
		commands = append(commands, listCommands(child)...)
	}
	return commands
}

func TestHelpExamplesSucceed(t *testing.T) {
	t.Parallel()
	for _, command := range listCommands(cli.NewCommandTree()) {
		if !strings.Contains(command.Example, command.CommandPath()) {
			t.Errorf("%s has no example", command.CommandPath())
		}
		script := command.Example
		switch command.Name() {
		case "ui":
			continue // it needs a terminal, which ui_test.go provides
		case "doctor":
			script = "wtjanitor schedule remove\n" + script // a schedule without a running scheduler is an error
		}
		t.Run(command.CommandPath(), func(t *testing.T) { runExample(t, script) })
	}
}

var fencedBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")

// TestManualExamplesSucceed runs every sh block, and checks every json block.
// Commands that build or test the project itself are in console blocks.
func TestManualExamplesSucceed(t *testing.T) {
	t.Parallel()
	pages, _ := filepath.Glob("../../docs/*.md")
	if len(pages) == 0 {
		t.Fatal("found no manual")
	}
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		fixture.RequireNoError(t, err)
		for _, block := range fencedBlock.FindAllStringSubmatch(string(text), -1) {
			if block[1] == "sh" {
				t.Run(filepath.Base(page), func(t *testing.T) { runExample(t, block[2]) })
			} else if block[1] == "json" && !json.Valid([]byte(block[2])) {
				t.Errorf("%s has invalid JSON:\n%s", page, block[2])
			}
		}
	}
}
