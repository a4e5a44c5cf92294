package corpus

import (
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"time"
)

const filesPerPackage = 40

// newSyntheticGenerator returns a build function that needs no network: checkoutCount
// checkouts, each with about fileCount files in node_modules. Every third worktree has
// different content, of the same sizes, in one package out of twenty.
func newSyntheticGenerator(checkoutCount, fileCount int) func(*builder) {
	return func(b *builder) {
		b.writeFiles(b.mainCheckout, map[string]string{
			".gitignore": "node_modules/\n.env\n", "package.json": `{"name": "shop"}`, "package-lock.json": "{}",
			"apps/web/index.js": "// web\n", "apps/api/index.js": "// api\n", "packages/ui/index.js": "// ui\n",
		})
		b.initRepository()
		for i, checkout := range append([]string{b.mainCheckout}, b.addWorktrees(checkoutCount)...) {
			modules := filepath.Join(checkout, "node_modules")
			for pkg := range max(1, fileCount/filesPerPackage) {
				var variant uint64
				if i%3 == 2 && pkg%20 == 1 {
					variant = uint64(i)
				}
				b.writePackage(filepath.Join(modules, fmt.Sprint("package-", pkg)), uint64(pkg), variant)
			}
			b.writeFile(modules, ".package-lock.json", "{}")
		}
		// Git rereads any file that is as new as its index.
		time.Sleep(time.Second)
		for _, checkout := range ListCheckouts(b.dir) {
			b.runProgram(checkout, "git", "status", "--porcelain")
		}
	}
}

// writePackage draws sizes from a log-normal distribution, as real packages
// roughly have: half of the files are under 1 KiB, and a few are large.
func (b *builder) writePackage(dir string, seed, variant uint64) {
	sizes := rand.New(rand.NewPCG(seed, 1))
	content := rand.NewChaCha8([32]byte([]byte(fmt.Sprintf("%016x%016x", seed, variant))))
	for file := range filesPerPackage - 1 {
		data := make([]byte, 1+int(min(1<<20, math.Exp(6.7+1.3*sizes.NormFloat64()))))
		_, _ = content.Read(data) // never fails
		b.writeFile(dir, fmt.Sprintf("lib/part-%d/file-%d.js", file%4, file), string(data))
	}
	b.writeFile(dir, "package.json", `{"name": "`+filepath.Base(dir)+`"}`)
}
