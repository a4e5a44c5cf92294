// Package restore uses restore records: it recreates a removed worktree, reapplies
// saved dependency edits, and deletes records. Each of the three has a plan, which
// changes nothing until it is applied under the repository's lock. It also verifies
// and exports records, which needs no lock.
package restore

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/record"
	"wtjanitor/internal/textfile"
	"wtjanitor/scan"
)

// Request identifies what to restore and where.
type Request struct {
	// Name is a record ID, or a worktree's path, directory name or branch.
	Name string
	// Destination, if set, replaces the worktree's recorded path.
	Destination string
	// SkipArtifacts leaves the stored artifacts packed.
	SkipArtifacts bool
	// Recoveries are those of the lock, which may have finished a killed attempt at this request.
	Recoveries []Recovery
}

// selection is the result of looking up a name. Both lists are newest first.
type selection struct {
	// matches is not empty, and all of its records are of one worktree path.
	matches []record.Record
	all     []record.Record
}

// selectRecords looks up name among the records of repo. If that fails, the error
// includes the unreadable records, since name may refer to one of them.
func selectRecords(repo *scan.Repository, name string) (selection, error) {
	all, readErrs := record.List(repo.Git.GitDir)
	return newSelection(all, readErrs, name)
}

// selectRecordsAndPacks is selectRecords with the pack records. If name is an existing
// worktree, it also finds the records that were written before that worktree moved.
func selectRecordsAndPacks(repo *scan.Repository, name string) (selection, error) {
	all, readErrs := listRecordsAndPacks(repo.Git.GitDir)
	path := disk.ResolvePath(name)
	for _, worktree := range repo.ListPresent() {
		if worktree.Path != path && worktree.Branch != name && filepath.Base(worktree.Path) != name {
			continue
		}
		for i, candidate := range all {
			if !candidate.HasWorktree() && candidate.BelongsTo(worktree.Path) {
				all[i].Path = textfile.RawString(worktree.Path)
			}
		}
	}
	return newSelection(all, readErrs, name)
}

// listRecordsAndPacks returns the records newest first, and an error for each that cannot be read.
func listRecordsAndPacks(gitDir string) ([]record.Record, []error) {
	records, readErrs := record.List(gitDir)
	packs, packErrs := record.ListPacks(gitDir)
	all := slices.Concat(records, packs.ListAll())
	slices.SortStableFunc(all, func(a, b record.Record) int { return b.Time.Compare(a.Time) })
	return all, slices.Concat(readErrs, packErrs)
}

func newSelection(all []record.Record, readErrs []error, name string) (selection, error) {
	matches, err := findMatches(all, name)
	if err != nil {
		return selection{}, errors.Join(append(readErrs, err)...)
	}
	return selection{matches: matches, all: all}, nil
}

// findMatches tries name as an ID, then as a path, then as a branch or a path suffix.
func findMatches(records []record.Record, name string) ([]record.Record, error) {
	path := disk.ResolvePath(name)
	pathSuffix := "/" + filepath.Clean(name)
	predicates := []func(record.Record) bool{
		func(r record.Record) bool { return r.ID == name },
		func(r record.Record) bool { return string(r.Path) == path },
		func(r record.Record) bool {
			return name != "" && (string(r.Branch) == name || strings.HasSuffix(string(r.Path), pathSuffix))
		},
	}
	for _, isMatch := range predicates {
		matches := filterRecords(records, isMatch)
		if len(matches) == 0 {
			continue
		}
		otherIndex := slices.IndexFunc(matches, func(r record.Record) bool { return r.Path != matches[0].Path })
		if otherIndex >= 0 {
			return nil, &AmbiguousNameError{Name: name, First: matches[0], Second: matches[otherIndex]}
		}
		return matches, nil
	}
	return nil, &NoRecordError{Name: name}
}

func filterRecords(records []record.Record, isSelected func(record.Record) bool) []record.Record {
	return slices.DeleteFunc(slices.Clone(records), func(r record.Record) bool { return !isSelected(r) })
}
