package scan_test

import (
	"testing"

	"wtjanitor/scan"
)

func TestHistoryOfWorkThatIsNotOnARemoteTrackingRef(t *testing.T) {
	t.Parallel()
	const (
		commitWork       = `write_file a 1; commit_all; write_file a 2; commit_all; `
		squashLocally    = `run_in_main git merge -q --squash worktree-task; run_in_main commit_all squashed; `
		openPullRequest  = `write_file a; commit_all; git push -q origin HEAD:refs/pull/7/head; git checkout -q --detach main; `
		fetchPullRequest = openPullRequest + `git fetch -q origin pull/7/head:review; git checkout -q review; git fetch -q origin; `
		// anySquashCommit replaces the commit ID in the result.
		anySquashCommit = "squash"
	)
	for name, test := range map[string]struct {
		script   string
		expected scan.History
	}{
		"pushed": {script: commitWork + `push_head`, expected: scan.History{IsPushed: true, IsOnRemote: true}},
		"squash into another remote branch": {
			script:   commitWork + squashLocally + `git push -q origin main:develop`,
			expected: scan.History{IsPushed: true, SquashCommit: anySquashCommit},
		},
		"squash into a stacked parent": {
			script: `write_file parent; commit_all; run_in_main git checkout -q -b parent worktree-task; ` +
				commitWork + squashLocally + `git push -q origin parent`,
			expected: scan.History{IsPushed: true, SquashCommit: anySquashCommit},
		},
		"squash that was not pushed": {
			script:   `git push -q origin $(git commit-tree -p main -m other main^{tree}):refs/heads/other; ` + commitWork + squashLocally,
			expected: scan.History{UnpushedCount: 2},
		},
		"work after a squash into another remote branch": {
			script:   commitWork + squashLocally + `git push -q origin main:develop; write_file a 3; commit_all`,
			expected: scan.History{UnpushedCount: 3},
		},
		"squash without a remote": {
			script:   `git remote remove origin; ` + commitWork + squashLocally,
			expected: scan.History{IsPushed: true, IsMerged: true, SquashCommit: anySquashCommit, HasNoRemote: true, LocalBase: "main"},
		},
		"squash below commits with older dates": {
			script: commitWork + squashLocally + `export GIT_COMMITTER_DATE='1000000000 +0000'
				for i in 1 2 3 4 5 6 7; do run_in_main git commit -q --allow-empty -m $i; done; run_in_main push_head`,
			expected: scan.History{IsPushed: true, IsMerged: true, SquashCommit: anySquashCommit},
		},
		"revert to an ancestor, beside an older worktree": {
			script: `run_in_main add_worktrees old; (cd ../old; write_file old; commit_all)
				for text in 1 2; do run_in_main write_file a $text; run_in_main commit_all; done; run_in_main push_head
				git merge -q main; write_file a 1; commit_all`,
			expected: scan.History{UnpushedCount: 1},
		},
		"pull request in the reflog": {script: fetchPullRequest, expected: scan.History{IsPushed: true, PullRequestRef: "refs/pull/7/head"}},
		"pull request in FETCH_HEAD": {
			script:   openPullRequest + `git fetch -q origin pull/7/head; git checkout -q FETCH_HEAD`,
			expected: scan.History{IsPushed: true, PullRequestRef: "refs/pull/7/head"},
		},
		"commit on a pull request": {
			script:   fetchPullRequest + `git config branch.review.merge refs/pull/7/head; write_file b; commit_all`,
			expected: scan.History{UnpushedCount: 2},
		},
		"pull request ref of the repository itself": {
			script:   commitWork + `git update-ref refs/pull/7/head HEAD; git fetch -q . pull/7/head:review; git checkout -q review`,
			expected: scan.History{UnpushedCount: 2},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			snapshot, w := inspectLinked(t, test.script)
			history := snapshot.GetHistory(w.Worktree)
			if history.SquashCommit != "" {
				history.SquashCommit = anySquashCommit
			}
			assertEqual(t, "history", test.expected, history)
		})
	}
}
