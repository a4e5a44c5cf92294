package agent_test

import (
	"testing"

	"wtjanitor/internal/agent"
	"wtjanitor/internal/disk"
	"wtjanitor/internal/fixture"

	"github.com/google/go-cmp/cmp"
)

func TestCodexPinsAreReadFromDatabaseWithoutChangingIt(t *testing.T) {
	fixture.RequireCapabilities(t, "sqlite3")
	const (
		pinnedSection = `'01984de2-8f74-7c91-a3b2-5c5e937cf318'`
		schema        = `pragma journal_mode=wal; create table threads (id, cwd, thread_section_id);`
		pinnedOwner   = `"` + schema + `insert into threads values ('owner', '', ` + pinnedSection + `)"`
		sqlite        = `sqlite3 state_5.sqlite `
	)
	pinned := []agent.ClaimKind{agent.Pinned}
	unreadable := []agent.ClaimKind{agent.Unreadable}
	for name, testCase := range map[string]struct {
		script   string
		expected []agent.ClaimKind
	}{
		"checkpointed":    {script: sqlite + pinnedOwner + `; rm -f *-wal *-shm`, expected: pinned},
		"only in the WAL": {script: sqlite + `'.dbconfig no_ckpt_on_close on' ` + pinnedOwner + `; test -s state_5.sqlite-wal`, expected: pinned},
		"unpinned in the WAL": {
			script: sqlite + pinnedOwner + `;` + sqlite + `'.dbconfig no_ckpt_on_close on' "update threads set thread_section_id = 'other'"`,
		},
		"another thread in the worktree": {
			script:   sqlite + `"` + schema + `insert into threads values ('fork', '/worktree', ` + pinnedSection + `)"`,
			expected: pinned,
		},
		"is_pinned":   {script: sqlite + `"create table threads (id, is_pinned); insert into threads values ('owner', 1)"`, expected: pinned},
		"before pins": {script: sqlite + `"create table threads (id); insert into threads values ('owner')"`},
		"sqlite_home": {
			script:   `echo 'sqlite_home = "a ?#%b"' >config.toml; mkdir 'a ?#%b'; cd 'a ?#%b';` + sqlite + pinnedOwner,
			expected: pinned,
		},
		"unknown schema": {script: `sqlite3 state_6.sqlite "create table threads (id)"`, expected: unreadable},
		"corrupt":        {script: `write_large_file state_5.sqlite x`, expected: unreadable},
		"invalid config": {script: `echo 'sqlite_home = ' >config.toml`, expected: unreadable},
	} {
		t.Run(name, func(t *testing.T) {
			home := createHome(t, map[string]string{"admin/codex-thread.json": `{"ownerThreadId": "owner"}`})
			fixture.RunShell(t, home, `mkdir .codex; cd .codex;`+testCase.script)
			before := fixture.SnapshotTree(t, home, nil)
			claims := agent.ReadClaims(func(int, string) bool { return false })
			var actual []agent.ClaimKind
			for _, claim := range claims.ListForWorktree(agent.Codex, home+"/admin", func(path string) bool { return path == "/worktree" }) {
				t.Log(claim.Err)
				actual = append(actual, claim.Kind)
			}
			if diff := cmp.Diff(testCase.expected, actual) + cmp.Diff(before, fixture.SnapshotTree(t, home, nil)); diff != "" {
				t.Errorf("(-expected +actual):\n%s", diff)
			}
			if other := claims.ListForWorktree(agent.Claude, home+"/other", func(string) bool { return false }); len(other) > 0 {
				t.Errorf("a Claude Code worktree has the claims %v", other)
			}
		})
	}
}

func TestRemoveCodexParentDeletesOnlyFinderFile(t *testing.T) {
	home := createHome(t, map[string]string{"aaaa/.DS_Store": "", "bbbb/.DS_Store": "", "bbbb/notes": "", "projects/.DS_Store": ""})
	for _, parent := range []string{"aaaa", "bbbb", "projects"} {
		agent.RemoveCodexParent(home + "/" + parent + "/shop")
	}
	if disk.Exists(home+"/aaaa") || !disk.Exists(home+"/bbbb/.DS_Store") || !disk.Exists(home+"/projects/.DS_Store") {
		t.Errorf("expected that only aaaa is removed:\n%s", fixture.RunShell(t, home, `find .`))
	}
}
