package git

import (
	"context"
	"slices"
	"strconv"
	"strings"
)

// hunk is one run of changed lines, with its context.
type hunk struct {
	header string
	// blobIndex is the index of the hunk's old blob among those of the patch.
	blobIndex int
	oldText   strings.Builder
}

// BuildNormalizedPatch returns the change from one commit to another in a form that is the same
// wherever in the files it was applied. Whitespace, context lines, modes and
// binary content all count. Line numbers and blob ids do not, except for a hunk
// that would apply at more than one offset.
func (g Client) BuildNormalizedPatch(ctx context.Context, from, to string) (string, error) {
	const maxBlobSize = 64 << 20
	args := slices.Concat(diffTreeArgs, []string{"--patch", "--binary", "--full-index", "--unified=3", from, to, "--"})
	output, err := g.buildCommand(ctx, args...).readOutput()
	if err != nil {
		return "", err
	}
	var patch strings.Builder
	var oldIDs []string
	var hunks []*hunk
	var current *hunk
	for line := range strings.Lines(output) {
		switch {
		case strings.HasPrefix(line, "index "):
			id, _, _ := strings.Cut(line[len("index "):], "..")
			oldIDs = append(oldIDs, id)
			line = ""
		case strings.HasPrefix(line, "@@ ") && len(oldIDs) > 0:
			current = &hunk{header: line, blobIndex: len(oldIDs) - 1}
			hunks = append(hunks, current)
			line = "@@\n"
		case strings.HasPrefix(line, "diff "):
			current = nil
		case current != nil && (line[0] == ' ' || line[0] == '-'):
			current.oldText.WriteString(line[1:])
		}
		patch.WriteString(line)
	}
	blobs, err := g.ReadBlobs(ctx, oldIDs, maxBlobSize)
	texts := make([]string, len(blobs))
	for i, blob := range blobs {
		texts[i] = string(blob)
	}
	for i, h := range hunks {
		text := texts[h.blobIndex]
		oldText := strings.TrimSuffix(h.oldText.String(), "\n")
		if offset := strings.Index(text, oldText); offset < 0 || offset != strings.LastIndex(text, oldText) {
			patch.WriteString(strconv.Itoa(i) + " " + oldIDs[h.blobIndex] + " " + h.header)
		}
	}
	return patch.String(), err
}
