package git

import (
	"context"
	"slices"
	"strings"
)

// CreateRefs makes refs that must not exist yet, in one transaction. They are
// written out, and are durable once the caller has flushed their filesystem.
func (g Client) CreateRefs(ctx context.Context, refs []Ref) error {
	var input strings.Builder
	for _, ref := range refs {
		input.WriteString("create " + ref.Name + "\x00" + ref.ID + "\x00")
	}
	c := g.buildCommand(ctx, "update-ref", "-z", "--stdin").withInput(input.String())
	c.Args = slices.Insert(c.Args, 1, "-c", "core.fsync=reference", "-c", "core.fsyncMethod=writeout-only")
	return c.run()
}
