package main

import (
	"archive/tar"
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"wtjanitor/internal/fixture"
)

// This file reproduces format 1 as commit 6768517 writes it, without the product's code.
// Users have these files on disk, so never adapt the templates to a change in the product.

const format1ID = "20261102-qym7prwe"

const format1RecordTemplate = `{
  "format": 1,
  "id": "20261102-qym7prwe",
  "time": "2026-11-02T09:00:07.386428836Z",
  "path": "${worktree}",
  "git_dir": "${git_dir}",
  "mode": 488,
  "branch": "worktree-w",
  "head": "${head}",
  "pin": "${head}",
  "file_count": 5,
  "edit_count": 1,
  "rebuilds": [
    {
      "artifact": "node_modules",
      "command": "npm ci",
      "dir": "."
    }
  ],
  "manifests": {
    "node_modules/lodash/lib/index.js": {
      "path": "node_modules/lodash/package.json",
      "sha256": "16b736c9a9524d64d6b5a2007c2c7d4499b1546034742a32b017e205b83b05b3"
    }
  },
  "sha256": {
    "admin.tar": "${admin.tar}",
    "commits.pack": "${commits.pack}",
    "edits.tar": "${edits.tar}",
    "files.tar": "${files.tar}"
  }
}
`

// format1QuarantineScript performs a removal up to its commit point, except for writing the record.
const format1QuarantineScript = `worktree=$PWD/.claude/worktrees/w admin=$PWD/.git/worktrees/w
	id=` + format1ID + `; pending=.git/wtjanitor/pending/$id
	mkdir -p $pending/held $pending/record .git/wtjanitor/records
	printf '{"format":1,"moves":[{"from":"%s","inode":%s}],"admin_dir":"%s"}' \
		"$worktree" "$(ls -di "$worktree" | awk '{print $1}')" "$admin" >$pending/intent.json
	echo "wtjanitor is removing it ($id)" >$pending/token
	ln $pending/token "$admin/locked"; ln $pending/token "$admin/index.lock"
	mv "$worktree" $pending/held/0
	git update-ref refs/wtjanitor/$id worktree-w`

const format1CommitScript = `mv .git/worktrees/w .git/wtjanitor/pending/` + format1ID + `/committed`

const format1FinishScript = `cd .git/wtjanitor; mv pending/*/record records/` + format1ID + `; rm -rf pending`

const editedDependencyPath = "node_modules/lodash/lib/index.js"

// format1Removal is a removal of worktree w that was interrupted just before its commit point.
type format1Removal struct {
	mainPath     string
	worktreePath string
	// reflogCommit is reachable only from the worktree's reflog.
	reflogCommit string
	// savedFiles is the state of the ignored files before the removal.
	savedFiles map[string]fixture.FileState
	// tree is the state of the whole worktree before the removal.
	tree map[string]fixture.FileState
}

func createFormat1Removal(t *testing.T) format1Removal {
	t.Helper()
	mainPath := fixture.CreateRepository(t, "w")
	worktreePath := fixture.GetWorktreePath(mainPath, "w")
	reflogCommit := fixture.RunShell(t, worktreePath, `write_file experiment; commit_all; git rev-parse HEAD; git reset -q --hard HEAD~
		git update-ref refs/worktree/bookmark HEAD; chmod 750 .
		install_dependencies; echo edited >`+editedDependencyPath+`
		write_file .env secret; chmod 600 .env; write_file notes/plan; ln notes/plan notes/same-inode
		write_file 'notes/run é.sh'; chmod 755 notes/run*; ln -s plan notes/link; mkdir -m 700 notes/empty`)
	adminDir := filepath.Join(mainPath, ".git/worktrees/w")
	adminNames := fixture.RunShell(t, adminDir, `find * -type d; find * -type f`)
	pack, err := fixture.NewShellCommand(mainPath, `printf '%s\n' `+reflogCommit+` ^worktree-w | git pack-objects -q --revs --stdout`).Output()
	fixture.RequireNoError(t, err)
	parts := map[string][]byte{
		"files.tar": createFormat1Archive(t, worktreePath,
			"notes", "notes/empty", ".env", "notes/link", "notes/plan", "notes/run é.sh", "notes/same-inode"),
		"edits.tar":    createFormat1Archive(t, worktreePath, editedDependencyPath),
		"admin.tar":    createFormat1Archive(t, adminDir, strings.Split(adminNames, "\n")...),
		"commits.pack": pack,
	}
	values := map[string]string{
		"worktree": worktreePath,
		"git_dir":  filepath.Join(mainPath, ".git"),
		"head":     fixture.RunShell(t, worktreePath, `git rev-parse HEAD`),
	}
	for name, content := range parts {
		values[name] = fmt.Sprintf("%x", sha256.Sum256(content))
	}
	parts["record.json"] = []byte(os.Expand(format1RecordTemplate, func(name string) string { return values[name] }))
	removal := format1Removal{
		mainPath:     mainPath,
		worktreePath: worktreePath,
		reflogCommit: reflogCommit,
		savedFiles:   snapshotSavedFiles(t, worktreePath),
		tree:         fixture.SnapshotTree(t, worktreePath, nil),
	}

	fixture.RunShell(t, mainPath, format1QuarantineScript)
	for name, content := range parts {
		fixture.RequireNoError(t, os.WriteFile(filepath.Join(mainPath, ".git/wtjanitor/pending", format1ID, "record", name), content, 0o600))
	}
	return removal
}

func snapshotSavedFiles(t *testing.T, worktreePath string) map[string]fixture.FileState {
	t.Helper()
	states := fixture.SnapshotTree(t, worktreePath, func(path string) bool {
		return path != "." && path != ".env" && !strings.HasPrefix(path, "notes")
	})
	states["."] = fixture.FileState{Mode: states["."].Mode} // the record does not store the root's mtime
	return states
}

// createFormat1Archive returns a PAX archive of the entries of root that names lists.
func createFormat1Archive(t *testing.T, root string, names ...string) []byte {
	t.Helper()
	var buffer bytes.Buffer
	archive := tar.NewWriter(&buffer)
	var archivedInfos []os.FileInfo
	for _, name := range names {
		path := filepath.Join(root, name)
		info, err := os.Lstat(path)
		fixture.RequireNoError(t, err)
		header := tar.Header{
			Name: name, Mode: int64(info.Mode().Perm()), ModTime: info.ModTime(),
			Uid: os.Getuid(), Gid: os.Getgid(), Format: tar.FormatPAX,
		}
		linkIndex := slices.IndexFunc(archivedInfos, func(other os.FileInfo) bool { return os.SameFile(info, other) })
		archivedInfos = append(archivedInfos, info)
		var content []byte
		switch {
		case info.IsDir():
			header.Typeflag = tar.TypeDir
			header.Name += "/"
		case linkIndex >= 0:
			header.Typeflag = tar.TypeLink
			header.Linkname = names[linkIndex]
		case info.Mode().IsRegular():
			header.Typeflag = tar.TypeReg
			header.Size = info.Size()
			content, err = os.ReadFile(path)
		default:
			header.Typeflag = tar.TypeSymlink
			header.Linkname, err = os.Readlink(path)
		}
		fixture.RequireNoError(t, err)
		fixture.RequireNoError(t, archive.WriteHeader(&header))
		_, err = archive.Write(content)
		fixture.RequireNoError(t, err)
	}
	fixture.RequireNoError(t, archive.Close())
	return buffer.Bytes()
}
