package record

import (
	"crypto/rand"
	"os"
	"path/filepath"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/git"
)

// TokenFile holds Owner.Token in an admin directory, which git deletes with its worktree.
const TokenFile = "wtjanitor-id"

// orphanTokenFile holds Owner.Token in a directory that has no .git entry.
const orphanTokenFile = ".wtjanitor-id"

// Owner identifies a worktree independently of its path, so that a record follows a
// moved worktree and never attaches to a new one at the same path.
type Owner struct {
	IsMain bool `json:"main,omitempty"`
	// Token is random, and is also stored with the worktree.
	Token string `json:"token,omitempty"`
	// RootInode and GitFileMtime identify a worktree that has lost its admin
	// directory. An inode number alone is reused too readily.
	RootInode    uint64 `json:"root_inode,omitempty"`
	GitFileMtime int64  `json:"git_file_mtime,omitempty"`
	// IsProvisional means that Token is from an admin directory that awaits git worktree repair.
	// Several directories can name that one, so RootInode must match too.
	IsProvisional bool `json:"provisional,omitempty"`

	// orphanToken is the content of an orphanTokenFile that remains after a repair has recreated the .git file.
	orphanToken string
}

// matches reports whether current, which was just read, is the same worktree.
func (o Owner) matches(current Owner) bool {
	hasSameRoot := o.RootInode == current.RootInode
	switch {
	case o.IsMain || current.IsMain:
		return o.IsMain == current.IsMain
	case o.Token != "" && o.Token == current.orphanToken && hasSameRoot:
		return true
	case o.Token != "" && current.Token != "" && !o.IsProvisional && !current.IsProvisional:
		return o.Token == current.Token
	case o.Token != "" && o.Token == current.Token:
		return hasSameRoot
	default:
		return o.GitFileMtime != 0 && o.GitFileMtime == current.GitFileMtime && hasSameRoot
	}
}

// readOwner returns the identity of the directory at worktreePath, and the path of
// its token file, which is empty if it is identified without one.
func readOwner(gitDir, worktreePath string) (owner Owner, tokenPath string) {
	gitFile := filepath.Join(worktreePath, ".git")
	orphanTokenPath := filepath.Join(worktreePath, orphanTokenFile)
	rootInfo, _ := disk.Lstat(worktreePath) // An absent directory has no token either.
	gitFileInfo, err := disk.Lstat(gitFile)
	if err != nil {
		return Owner{Token: readToken(orphanTokenPath), RootInode: rootInfo.Ino}, orphanTokenPath
	}
	namedDir, err := git.ReadGitFile(gitFile)
	if err != nil {
		namedDir = disk.ResolvePath(gitFile)
	}
	if namedDir == disk.ResolvePath(gitDir) {
		return Owner{IsMain: true}, ""
	}
	owner = Owner{RootInode: rootInfo.Ino, GitFileMtime: gitFileInfo.Mtime, orphanToken: readToken(orphanTokenPath)}
	adminDir := git.RebaseAdminDir(namedDir, gitDir)
	backLink, err := git.ReadGitFile(filepath.Join(adminDir, "gitdir"))
	isLinkedBack := backLink == disk.ResolvePath(gitFile)
	// Git reuses the name of a pruned admin directory, so the link back must not name another worktree.
	if err != nil || !isLinkedBack && disk.Exists(backLink) {
		return owner, ""
	}
	tokenPath = filepath.Join(adminDir, TokenFile)
	owner.Token = readToken(tokenPath)
	owner.IsProvisional = !isLinkedBack
	return owner, tokenPath
}

func readToken(path string) string {
	token, _ := os.ReadFile(path) // Most worktrees have none.
	return string(token)
}

// createToken writes a new token to path, and returns it.
func createToken(path string) (string, error) {
	token := rand.Text()
	return token, disk.PreserveMtime(filepath.Dir(path), func() error { return os.WriteFile(path, []byte(token), 0o666) })
}

// BelongsTo reports whether a strip or pack record is of the worktree that is now at
// worktreePath. A record without an Owner is compared by its path.
func (r Record) BelongsTo(worktreePath string) bool {
	if r.Owner == (Owner{}) {
		return string(r.Path) == worktreePath
	}
	current, _ := readOwner(filepath.Dir(r.getStateDir()), worktreePath)
	return r.Owner.matches(current)
}
