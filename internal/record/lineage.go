package record

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
)

// ListPriorStrips returns the strips and superseded packs, among records, of the worktree
// whose removal is r. They hold artifacts and edits that r does not. Both lists are newest first.
func (r Record) ListPriorStrips(records []Record) []Record {
	var strips []Record
	// isPathReused is true from the previous removal at the same path onwards.
	isPathReused := false
	for _, earlier := range records {
		if earlier.ID == r.ID || earlier.Time.After(r.Time) {
			continue
		}
		if earlier.HasWorktree() {
			isPathReused = isPathReused || earlier.Path == r.Path
			continue
		}
		isSameWorktree := earlier.Path == r.Path && !isPathReused
		if earlier.Owner != (Owner{}) && r.Format > 1 {
			isSameWorktree = earlier.Owner.matches(r.Owner)
		}
		if isSameWorktree {
			strips = append(strips, earlier)
		}
	}
	return strips
}

// HasUnpushedHead reports whether the record may have the only copy of HEAD. That takes
// a worktree whose directory was missing, which has no Mode: any other is removed only
// if HEAD or its squash was pushed.
func (r Record) HasUnpushedHead() bool {
	return r.Mode == 0 && r.Pin != r.Head && r.SHA256[commitsPack] != ""
}

// retentionPrefix, followed by an Owner.Token, names an empty file in a removal's record.
// It means that the worktree with that token was restored without some of the content.
const retentionPrefix = "retained-"

// RetainFor exempts the record from expiry on behalf of the worktree that is being restored
// into adminDir. Call release once that worktree has all of the record's content.
func (r Record) RetainFor(adminDir string) (release func() error, err error) {
	token, err := createToken(filepath.Join(adminDir, TokenFile))
	if err != nil {
		return nil, err
	}
	markerPath := filepath.Join(r.Dir, retentionPrefix+token)
	return func() error { return os.Remove(markerPath) }, disk.WriteDurably(markerPath, nil)
}

// IsRetained reports whether RetainFor is in effect for one of tokens, or that cannot be determined.
func (r Record) IsRetained(tokens map[string]bool) bool {
	entries, err := os.ReadDir(r.Dir)
	if err != nil {
		return !os.IsNotExist(err)
	}
	return slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		token, isMarker := strings.CutPrefix(entry.Name(), retentionPrefix)
		return isMarker && tokens[token]
	})
}

// ReadRegisteredTokens returns the set of the tokens of the repository's linked worktrees.
func ReadRegisteredTokens(gitDir string) map[string]bool {
	tokens := map[string]bool{}
	adminDirs, _ := os.ReadDir(filepath.Join(gitDir, "worktrees")) // It is absent without linked worktrees.
	for _, entry := range adminDirs {
		tokens[readToken(filepath.Join(gitDir, "worktrees", entry.Name(), TokenFile))] = true
	}
	return tokens
}
