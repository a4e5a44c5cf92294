package scan

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"wtjanitor/internal/git"
)

// pullRequestRef matches the refs under which GitHub, GitLab and Bitbucket keep a pull request's commits.
const pullRequestRef = `(?:pull/\d+/head|merge-requests/\d+/head|pull-requests/\d+/from)`

var (
	// fetchHeadPattern captures the commit, the ref and the URL of a line of FETCH_HEAD.
	fetchHeadPattern = regexp.MustCompile(`(?m)^([0-9a-f]{40,64})\t[^\t\n]*\t'(refs/` + pullRequestRef + `)' of (.+)$`)
	// fetchMessagePattern captures the remote, the ref and the branch in the reflog message of a fetch of one ref.
	fetchMessagePattern = regexp.MustCompile(
		`^fetch (?:-\S+ )*(\S+) \+?(?:refs/)?(` + pullRequestRef + `):(?:refs/heads/)?([^\s:]+)(?: -\S+)*: [a-z -]+$`)
)

// findPullRequestRefs maps those of worktrees whose HEAD git fetched from a pull request to
// the remote's ref. Only git's own record of the fetch counts. The upstream setting of a
// branch does not, since it stays when the user commits.
func findPullRequestRefs(ctx context.Context, repo *Repository, worktrees []*Worktree) (map[*Worktree]string, error) {
	var branches []string
	for _, w := range worktrees {
		if w.Branch != "" {
			branches = append(branches, w.Branch)
		}
	}
	fetches, err := repo.Git.ListBranchFetches(ctx, branches)
	if err != nil || len(worktrees) == 0 {
		return nil, err
	}
	sharedRefsByCommit := readFetchedPullRequests(repo, repo.Git.GitDir)
	refs := map[*Worktree]string{}
	for _, w := range worktrees {
		refs[w] = cmp.Or(sharedRefsByCommit[w.Head], readFetchedPullRequests(repo, w.AdminDir)[w.Head], findPullRequestFetch(w, fetches))
	}
	return refs, nil
}

// readFetchedPullRequests maps the commits of pull requests in the FETCH_HEAD of gitDir to their refs.
func readFetchedPullRequests(repo *Repository, gitDir string) map[string]string {
	content, _ := os.ReadFile(filepath.Join(gitDir, "FETCH_HEAD")) // absent before the first fetch
	refsByCommit := map[string]string{}
	for _, match := range fetchHeadPattern.FindAllStringSubmatch(string(content), -1) {
		if isExternalSource(repo, match[3]) {
			refsByCommit[match[1]] = match[2]
		}
	}
	return refsByCommit
}

// findPullRequestFetch returns the pull request ref from which one of fetches set the branch of w to its HEAD, or "".
func findPullRequestFetch(w *Worktree, fetches []git.BranchFetch) string {
	for _, fetch := range fetches {
		if fetch.Branch != w.Branch || fetch.ID != w.Head {
			continue
		}
		match := fetchMessagePattern.FindStringSubmatch(fetch.Message)
		if match != nil && match[3] == w.Branch && isExternalSource(w.Repo, match[1]) {
			return "refs/" + match[2]
		}
	}
	return ""
}

// isExternalSource reports whether source, a remote's name or a URL, is certainly outside repo and its worktrees.
func isExternalSource(repo *Repository, source string) bool {
	urls := repo.Config["remote."+source+".url"]
	if len(urls) == 0 {
		urls = []string{source}
	}
	return !slices.ContainsFunc(urls, func(url string) bool {
		path, isLocal := resolveLocalURL(repo, url)
		// FETCH_HEAD omits the .git suffix of a URL.
		isGitDir := path == repo.Git.GitDir || path+".git" == repo.Git.GitDir
		return isLocal && (isGitDir || repo.FindWorktreeContaining(path) != nil)
	})
}
