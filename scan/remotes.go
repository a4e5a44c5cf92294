package scan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"wtjanitor/internal/git"
	"wtjanitor/internal/paths"
)

const remoteRefPrefix = "refs/remotes/"

// remoteTips lists the commits of the remote-tracking refs that are evidence of a push.
type remoteTips struct {
	all []string
	// defaults has the tip of each remote's default branch, origin's first.
	defaults []string
	// refs lists every remote-tracking ref, whether or not it is evidence.
	refs []git.Ref
}

// remoteTipsCache holds the first successful result of readRemoteTips.
type remoteTipsCache struct {
	mutex sync.Mutex
	tips  *remoteTips
}

// readRemoteTips lists the refs once for each Repository, since there can be very many.
// The caller must not modify the result.
func readRemoteTips(ctx context.Context, repo *Repository) (remoteTips, error) {
	cache := &repo.remoteTips
	cache.mutex.Lock()
	defer cache.mutex.Unlock()
	if cache.tips == nil {
		refs, err := repo.Git.ListRefs(ctx, remoteRefPrefix)
		if err != nil {
			return remoteTips{}, err
		}
		cache.tips = new(selectRemoteTips(repo, refs))
	}
	return *cache.tips, nil
}

// selectRemoteTips ignores those of refs that are not remote-tracking refs.
func selectRemoteTips(repo *Repository, refs []git.Ref) remoteTips {
	remotes := listRemoteNames(repo.Config)
	// A ref that only mirrors a local branch would make that branch count as pushed.
	selfRemotes := slices.DeleteFunc(slices.Clone(remotes), func(remote string) bool { return !isSelfRemote(repo, remote) })
	idsByRef := map[string]string{}
	tips := remoteTips{refs: refs}
	for _, ref := range refs {
		isOfSelfRemote := slices.ContainsFunc(selfRemotes, func(remote string) bool {
			return strings.HasPrefix(ref.Name, formatRemoteRef(remote, ""))
		})
		isSymrefToLocal := ref.Target != "" && !strings.HasPrefix(ref.Target, remoteRefPrefix)
		if strings.HasPrefix(ref.Name, remoteRefPrefix) && !isOfSelfRemote && !isSymrefToLocal {
			idsByRef[ref.Name] = ref.ID
			tips.all = append(tips.all, ref.ID)
		}
	}
	tips.all = sortUnique(tips.all)
	otherRemotes := slices.DeleteFunc(remotes, func(remote string) bool { return remote == "origin" })
	for _, remote := range append([]string{"origin"}, otherRemotes...) {
		for _, branch := range []string{"HEAD", "main", "master", repo.headBranch} {
			if id := idsByRef[formatRemoteRef(remote, branch)]; id != "" {
				tips.defaults = append(tips.defaults, id)
				break
			}
		}
	}
	return tips
}

func formatRemoteRef(remote, branch string) string { return remoteRefPrefix + remote + "/" + branch }

// AmbiguousBranchError reports that several remotes have a branch of the same name.
type AmbiguousBranchError struct {
	Branch string
	Refs   []string
}

func (e *AmbiguousBranchError) Error() string {
	return fmt.Sprintf("branch %s is ambiguous: it matches %q", e.Branch, e.Refs)
}

// FindRemoteBranch returns the remote-tracking ref of branch, or "" if there is none.
// It returns an *AmbiguousBranchError if several remotes have one.
func (r *Repository) FindRemoteBranch(ctx context.Context, branch string) (string, error) {
	tips, err := readRemoteTips(ctx, r)
	if err != nil {
		return "", err
	}
	var matches []string
	for _, remote := range listRemoteNames(r.Config) {
		name := formatRemoteRef(remote, branch)
		if slices.ContainsFunc(tips.refs, func(ref git.Ref) bool { return ref.Name == name }) {
			matches = append(matches, name)
		}
	}
	if len(matches) > 1 {
		return "", &AmbiguousBranchError{Branch: branch, Refs: matches}
	}
	return cmp.Or(matches...), nil
}

// FindNarrowRemote returns a remote whose refspecs fetch only some branches, or "".
// A push to such a remote may have created no remote-tracking ref.
func (r *Repository) FindNarrowRemote() string {
	isWildcard := func(refspec string) bool { return strings.Contains(refspec, "*") }
	for _, remote := range listRemoteNames(r.Config) {
		if !slices.ContainsFunc(getFetchRefspecs(r.Config, remote), isWildcard) {
			return remote
		}
	}
	return ""
}

// FindPruningRemote returns a remote for which git fetch --prune would delete the
// local refs that match pattern, or "".
func (r *Repository) FindPruningRemote(pattern string) string {
	remote := findMirrorRemote(r.Config)
	if slices.Contains(getFetchRefspecs(r.Config, remote), "^"+pattern) {
		return ""
	}
	return remote
}

// findMirrorRemote returns a remote that fetches into refs/*, or "".
func findMirrorRemote(config git.Config) string {
	isMirror := func(refspec string) bool { return strings.HasSuffix(refspec, ":refs/*") }
	for _, remote := range listRemoteNames(config) {
		if slices.ContainsFunc(getFetchRefspecs(config, remote), isMirror) {
			return remote
		}
	}
	return ""
}

func getFetchRefspecs(config git.Config, remote string) []string {
	return config["remote."+remote+".fetch"]
}

func listRemoteNames(config git.Config) []string {
	var names []string
	for _, key := range slices.Sorted(maps.Keys(config)) {
		suffix, isRemote := strings.CutPrefix(key, "remote.")
		name, isURL := strings.CutSuffix(suffix, ".url")
		if isRemote && isURL {
			names = append(names, name)
		}
	}
	return names
}

// isSelfRemote reports whether a URL of remote is repo itself or one of its worktrees.
func isSelfRemote(repo *Repository, remote string) bool {
	return slices.ContainsFunc(listLocalRemotePaths(repo, remote), func(path string) bool {
		return path == repo.Git.GitDir || repo.worktreesByPath[strings.TrimSuffix(path, "/.git")] != nil
	})
}

// listLocalRemotePaths returns the URLs of remote that are local, as absolute paths.
func listLocalRemotePaths(repo *Repository, remote string) []string {
	var localPaths []string
	for _, url := range repo.Config["remote."+remote+".url"] {
		if path, isLocal := resolveLocalURL(repo, url); isLocal {
			localPaths = append(localPaths, path)
		}
	}
	return localPaths
}

// resolveLocalURL returns the absolute path that url names, unless it names another host.
func resolveLocalURL(repo *Repository, url string) (path string, isLocal bool) {
	path = strings.TrimPrefix(url, "file://")
	if host, _, _ := strings.Cut(path, "/"); strings.Contains(host, ":") {
		return "", false
	}
	return paths.Expand(path, repo.Path), true
}
