package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"wtjanitor/benchmarks/corpus"
	"wtjanitor/internal/disk"

	"github.com/sourcegraph/conc/iter"
	"github.com/spf13/cobra"
)

// newBareCommand runs only the system calls that a job requires: no git,
// no plan and no checks. It shows the kernel's limit.
func newBareCommand() *cobra.Command {
	return &cobra.Command{
		Use: "bare walk|read|dedupe|clone FROM TO", Hidden: true, Args: cobra.RangeArgs(1, 3),
		RunE: func(command *cobra.Command, args []string) error {
			switch {
			case args[0] == "dedupe":
				runBareDedupe(command.Context())
				return nil
			case args[0] == "clone" && len(args) == 3:
				tree, err := disk.WalkTree(command.Context(), disk.ResolvePath(args[1]))
				return errors.Join(err, new(disk.Copier).CopyTree(command.Context(), tree, args[2]))
			}
			tree, err := disk.WalkTree(command.Context(), disk.ResolvePath("."))
			if args[0] == "read" {
				forEachFile(tree, func(file *disk.File) { _ = file.CopyTo(io.Discard) }) // it only fills the cache
			}
			fmt.Println(tree.SumAllocatedBytes())
			return err
		},
	}
}

// runBareDedupe dedupes each file of the main checkout with the files at the same path in the worktrees.
func runBareDedupe(ctx context.Context) {
	checkouts := corpus.ListCheckouts(filepath.Dir(disk.ResolvePath(".")))
	prune := map[disk.ID]bool{}
	for _, name := range []string{".git", ".claude"} {
		info, _ := disk.Lstat(name)
		prune[info.ID()] = true
	}
	mainTree := disk.Walker{Prune: prune}.Walk(ctx, checkouts[0])[0]
	forEachFile(mainTree, func(file *disk.File) {
		var handles []disk.Handle
		for _, checkout := range checkouts[:min(len(checkouts), disk.MaxDestinations)] {
			if h, err := disk.Open(checkout + "/" + file.Rel(mainTree)); err == nil {
				defer h.Close()
				h.Prefetch(0, file.Size)
				handles = append(handles, h)
			}
		}
		const chunkSize = 16 << 20
		for offset := int64(0); offset < file.Size && len(handles) > 1; offset += chunkSize {
			disk.Dedupe(handles[0], handles[1:], offset, min(chunkSize, file.Size-offset), make([]error, len(handles)))
		}
	})
}

func forEachFile(tree *disk.Dir, visit func(*disk.File)) {
	files := slices.DeleteFunc(slices.Collect(tree.AllFiles()), func(file disk.File) bool {
		return !file.IsRegular() || file.Size == 0
	})
	iter.Iterator[disk.File]{MaxGoroutines: disk.WorkerCount()}.ForEach(files, visit)
}
