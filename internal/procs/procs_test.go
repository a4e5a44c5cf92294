package procs

import (
	"fmt"
	"os"
	"testing"

	"wtjanitor/internal/disk"

	"github.com/google/go-cmp/cmp"
)

func TestLsofAndPsOutputAreMerged(t *testing.T) {
	const (
		lsofOutput = "p7\x00cnode\x00\nfcwd\x00D0x10\x00i5\x00n/src/a\\nb\x00\nf3\x00D0x10\x00i6\x00n/src/log\x00\nf4\x00\n"
		psOutput   = "    1     0 /sbin/launchd\n    7     1 node /src/a b\n"
	)
	expected := []Process{
		{PID: 1, Args: []string{"/sbin/launchd"}},
		{
			PID:       7,
			ParentPID: 1,
			Program:   "node",
			Args:      []string{"node /src/a b"},
			Cwd:       FileRef{Path: `/src/a\nb`, ID: disk.ID{Dev: 16, Ino: 5}},
			Files:     []FileRef{{Path: "/src/log", ID: disk.ID{Dev: 16, Ino: 6}}},
		},
	}
	actual := mergePsOutput(psOutput, parseLsof(lsofOutput))
	if diff := cmp.Diff(expected, actual, cmp.AllowUnexported(Process{})); diff != "" {
		t.Errorf("(-expected +actual):\n%s", diff)
	}
}

func TestFindPathsUnder(t *testing.T) {
	for argument, expected := range map[string][]string{
		"/w/a":                 {"/w/a"},
		"--project=/w/a/b.ts":  {"/w/a/b.ts"},
		"cd '/w/a' && x /w/a/": {"/w/a", "/w/a/"},
		"/w/ab":                nil,
	} {
		if diff := cmp.Diff(expected, FindPathsUnder(argument, "/w/a")); diff != "" {
			t.Errorf("%s (-expected +actual):\n%s", argument, diff)
		}
	}
}

func TestPipeReadersInMacOSLsofOutputAreCallers(t *testing.T) {
	lsofOutput := fmt.Sprintf("p%d\x00cwtjanitor\x00\nf1\x00tPIPE\x00d0xa\x00n->0xb\x00\n", os.Getpid()) +
		"p5000001\x00ccat\x00\nf0\x00tPIPE\x00d0xb\x00n->0xa\x00\np5000002\x00ccat\x00\nf0\x00tPIPE\x00d0xc\x00n->0xd\x00\n"
	psOutput := fmt.Sprintf("%d 1 wtjanitor dedupe\n5000001 1 cat\n5000002 1 cat\n", os.Getpid())
	table := newTable(mergePsOutput(psOutput, parseLsof(lsofOutput)))
	if !table.IsCaller(5000001) || table.IsCaller(5000002) {
		t.Errorf("got the pipeline %v, expected only pid 5000001", table.pipelinePIDs)
	}
}

func TestOnlyReadOnlyChildrenOfAnotherInstanceAreOmitted(t *testing.T) {
	const instancePID, childPID, filterPID = 5000001, 5000002, 5000003
	for _, testCase := range []struct {
		parent, arguments string
		isOmitted         bool
	}{
		{parent: "wtjanitor", arguments: "git -c a=b --git-dir=/g cat-file --batch", isOmitted: true},
		{parent: "wtjanitor", arguments: "git --git-dir=/g worktree list", isOmitted: true},
		{parent: "wtjanitor", arguments: "git --git-dir=/g read-tree -u HEAD"},
		{parent: "wtjanitor", arguments: "git --git-dir=/g checkout log"},
		{parent: "wtjanitor", arguments: "npm ci"},
		{parent: "zsh", arguments: "git log"},
	} {
		psOutput := fmt.Sprintf("%d 1 self\n%d 1 %s\n%d %[2]d %[5]s\n%d %[4]d filter\n",
			os.Getpid(), instancePID, testCase.parent, childPID, testCase.arguments, filterPID)
		actualCount := len(newTable(mergePsOutput(psOutput, nil)).Processes)
		if expectedCount := map[bool]int{true: 2, false: 4}[testCase.isOmitted]; actualCount != expectedCount {
			t.Errorf("%+v: got %d processes, expected %d", testCase, actualCount, expectedCount)
		}
	}
}

func TestStartTimesDifferOnlyIfBothAreValid(t *testing.T) {
	const actual = "Sat Sep  5 19:09:47 2026    \n"
	for recorded, expected := range map[string]bool{
		"Sat Sep  5 19:09:47 2026": false, "Sat Sep 5 19:09:47 2026": false, "Sat Sep  5 19:09:48 2026": true, "12807": false,
	} {
		if areStartTimesDifferent(recorded, actual) != expected {
			t.Errorf("%q: got %v, expected %v", recorded, !expected, expected)
		}
	}
}
