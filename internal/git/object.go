package git

import (
	"bufio"
	"bytes"
	"context"
	"crypto/rand"
	"crypto/sha1"
	"crypto/sha256"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strconv"
	"strings"
)

// ObjectFormat is a repository's object hash, named by its size in bytes.
type ObjectFormat int

// The object formats that git supports.
const (
	SHA1   ObjectFormat = sha1.Size
	SHA256 ObjectFormat = sha256.Size
)

// GetObjectFormat returns the repository's object format.
func (c Config) GetObjectFormat() ObjectFormat {
	if name, _ := c.Get("extensions.objectFormat"); name == "sha256" {
		return SHA256
	}
	return SHA1
}

func (f ObjectFormat) newHash() hash.Hash {
	if f == SHA256 {
		return sha256.New()
	}
	return sha1.New()
}

// NewObject returns a hash that gives the id of an object of that type and
// size, once its content has been written.
func (f ObjectFormat) NewObject(objectType string, size int64) hash.Hash {
	digest := f.newHash()
	digest.Write(append(strconv.AppendInt([]byte(objectType+" "), size, 10), 0))
	return digest
}

// ResolveRevisions returns the object id that each revision names, or "" for none.
func (g Client) ResolveRevisions(ctx context.Context, revisions ...string) ([]string, error) {
	if slices.ContainsFunc(revisions, func(r string) bool { return strings.Contains(r, "\n") }) {
		return nil, fmt.Errorf("invalid revisions %q: a revision cannot contain a line break", revisions)
	}
	distinct := slices.Compact(slices.Sorted(slices.Values(revisions)))
	input := joinTerminated("", distinct, "\n")
	// Git resolves a name to its first match either way, and looks for the other matches only to warn.
	options := slices.Concat(configOverrides, []string{"-c", "core.warnAmbiguousRefs=false"})
	ids, err := g.buildCommandWithOptions(ctx, options, []string{"cat-file", "--batch-check=%(objectname)"}).withInput(input).readRecords("\n")
	if err != nil {
		return nil, err
	}
	if len(ids) != len(distinct) {
		return nil, fmt.Errorf("git cat-file: %d results for %d revisions", len(ids), len(distinct))
	}
	resolvedIDs := make([]string, len(revisions))
	for i, revision := range revisions {
		index, _ := slices.BinarySearch(distinct, revision)
		if !strings.Contains(ids[index], " ") {
			resolvedIDs[i] = ids[index]
		}
	}
	return resolvedIDs, nil
}

// ResolveCommit returns the commit that revision names, or "" for none.
func (g Client) ResolveCommit(ctx context.Context, revision string) (string, error) {
	ids, err := g.ResolveRevisions(ctx, revision+"^{commit}")
	if err != nil {
		return "", err
	}
	return ids[0], nil
}

// ReadBlobs returns the content of each blob, or nil for one that is absent
// or longer than limit.
func (g Client) ReadBlobs(ctx context.Context, ids []string, limit int64) ([][]byte, error) {
	blobs := make([][]byte, len(ids))
	c := g.buildCommand(ctx, "cat-file", "--batch=%(objectsize)").withInput(joinTerminated("", ids, "\n"))
	err := c.streamOutput(func(output io.Reader) error {
		reader := bufio.NewReader(output)
		for i := range ids {
			header, err := reader.ReadString('\n')
			if err != nil {
				return err
			}
			size, err := strconv.ParseInt(strings.TrimSpace(header), 10, 64)
			if err != nil {
				continue
			}
			if size <= limit {
				blobs[i] = make([]byte, size)
				if _, err := io.ReadFull(reader, blobs[i]); err != nil {
					return err
				}
			}
			if _, err := io.CopyN(io.Discard, reader, size+1-int64(len(blobs[i]))); err != nil {
				return err
			}
		}
		return nil
	})
	return blobs, err
}

// Blob is a blob at the path where it would be checked out.
type Blob struct{ ID, Path string }

// HashCheckedOutBlobs returns the SHA-256 of what checking out each blob would
// write, followed by a newline: line endings converted and filters applied.
// Git LFS is told not to download, so its pointers stay pointers.
func (g Client) HashCheckedOutBlobs(ctx context.Context, blobs []Blob) (map[Blob][sha256.Size]byte, error) {
	const skipSmudgeEnv = "GIT_LFS_SKIP_SMUDGE=1"
	digests := make(map[Blob][sha256.Size]byte, len(blobs))
	var batch []Blob
	var input strings.Builder
	for _, blob := range blobs {
		if strings.TrimSpace(blob.Path) == blob.Path && !strings.Contains(blob.Path, "\n") {
			batch = append(batch, blob)
			input.WriteString(blob.ID + " " + blob.Path + "\n")
			continue
		}
		// Batch input cannot represent this path.
		digest := sha256.New()
		single := g.buildCommand(ctx, "cat-file", "--filters", "--path="+blob.Path, blob.ID).withEnv(skipSmudgeEnv)
		single.Stdout = digest
		if err := single.run(); err != nil {
			return nil, err
		}
		digest.Write([]byte("\n"))
		digests[blob] = [sha256.Size]byte(digest.Sum(nil))
	}
	if len(batch) == 0 {
		return digests, nil
	}
	// The size in a batch header is the one before filtering, so a random
	// header separates the blobs instead.
	boundary := rand.Text()
	c := g.buildCommand(ctx, "cat-file", "--filters", "--batch="+boundary).withEnv(skipSmudgeEnv).withInput(input.String())
	err := c.streamOutput(func(output io.Reader) error {
		parts, err := hashParts(output, boundary)
		if err != nil {
			return err
		}
		if len(parts) != len(batch) {
			return errors.New("git cat-file: some tracked files' objects are missing")
		}
		for i, blob := range batch {
			digests[blob] = parts[i]
		}
		return nil
	})
	return digests, err
}

// hashParts hashes each run of bytes that follows a line equal to boundary.
func hashParts(r io.Reader, boundary string) (parts [][sha256.Size]byte, err error) {
	reader := bufio.NewReaderSize(r, 64<<10)
	digest := sha256.New()
	boundaryLine := []byte(boundary + "\n")
	isInPart := false
	for {
		line, err := reader.ReadSlice('\n')
		isBoundary := bytes.Equal(line, boundaryLine)
		if !isBoundary {
			digest.Write(line)
		}
		if isBoundary || errors.Is(err, io.EOF) {
			if isInPart {
				parts = append(parts, [sha256.Size]byte(digest.Sum(nil)))
			}
			digest.Reset()
			isInPart = true
		}
		if errors.Is(err, io.EOF) {
			return parts, nil
		}
		if err != nil && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
	}
}
