package git_test

import (
	"testing"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"
	"wtjanitor/internal/git"
)

func TestHooksDefinedInConfigDoNotRun(t *testing.T) {
	fixture.IsolateHome(t)
	dir := fixture.CreateTempDir(t)
	marker := dir + "/hook-ran"
	head := fixture.RunShell(t, dir, `git init -q; write_file file
		git add file; git -c user.name=t -c user.email=t@example.com commit -qm first
		git config hook.probe.command 'touch `+marker+` #'
		for event in post-index-change reference-transaction post-checkout; do git config --add hook.probe.event $event; done
		git branch control; git rev-parse HEAD`)
	if !disk.Exists(marker) {
		t.Skip("requires a git that runs hooks from its configuration")
	}
	fixture.RequireNoError(t, disk.Unlink(marker))
	client := git.Client{GitDir: dir + "/.git", WorkTree: dir}
	fixture.RequireNoError(t, client.CreateRef(t.Context(), "refs/heads/new", head))
	fixture.RequireNoError(t, client.CheckOutHead(t.Context()))
	_, err := client.HashCheckedOutBlobs(t.Context(), []git.Blob{{ID: head + ":file", Path: "file"}})
	fixture.RequireNoError(t, err)
	if disk.Exists(marker) {
		t.Error("hook.probe.command ran, expected no hook")
	}
}
