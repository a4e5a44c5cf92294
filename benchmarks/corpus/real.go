package corpus

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// Where Debian's librust-*-dev and linux-source packages put their files.
const (
	debianCrates = "/usr/share/cargo/registry"
	linuxSource  = "/usr/src/linux-source-*.tar.xz"
)

var nextWorkspace = map[string]string{
	".gitignore": "node_modules/\n.next/\nnext-env.d.ts\n*.tsbuildinfo\n.env\n",
	"package.json": `{"name": "shop", "private": true, "workspaces": ["apps/*", "packages/*"], "devDependencies": {
  "typescript": "5.9.3", "eslint": "9.39.1", "eslint-config-next": "16.5.3",
  "@types/node": "20.19.0", "@types/react": "19.2.0", "@types/lodash": "4.17.20"}}`,
	"apps/web/package.json": `{"name": "web", "private": true, "scripts": {"build": "next build"}, "dependencies": {
  "next": "16.5.3", "react": "19.3.1", "react-dom": "19.3.1", "@shop/ui": "*",
  "date-fns": "4.4.0", "lodash": "4.18.1", "zod": "4.6.7"}}`,
	"apps/web/next.config.mjs": `export default { transpilePackages: ["@shop/ui"] };`,
	"apps/web/app/layout.tsx": `export default function Layout({ children }: { children: React.ReactNode }) {
  return <html><body>{children}</body></html>;
}`,
	"apps/web/app/page.tsx": `import { greeting } from "@shop/ui";
import { format } from "date-fns";
export default function Page() { return <h1>{greeting} {format(0, "yyyy")}</h1>; }`,
	"packages/ui/package.json": `{"name": "@shop/ui", "version": "1.0.0", "main": "index.ts"}`,
	"packages/ui/index.ts":     `export const greeting = "Welcome";`,
}

func (b *builder) runNpm(dir string, args ...string) {
	b.runProgram(dir, append([]string{"npm", "--no-audit", "--no-fund"}, args...)...)
}

func (b *builder) buildNextApp(dir string) { b.runNpm(dir, "run", "build", "--workspace=web") }

func (b *builder) runPnpmInstall(dir string) {
	b.runProgram(dir, "pnpm", "install", "--package-import-method=hardlink", "--store-dir", filepath.Join(b.dir, "store"))
}

func (b *builder) runCargoBuild(dir string) { b.runProgram(dir, "cargo", "build", "--offline") }

func (b *builder) createNpmProject(dir string) {
	b.writeFiles(dir, nextWorkspace)
	b.runNpm(dir, "install")
	b.buildNextApp(dir) // the first build writes tsconfig.json
}

func (b *builder) createPnpmProject(dir string) {
	b.writeFiles(dir, nextWorkspace)
	b.writeFile(dir, "apps/web/package.json", strings.Replace(nextWorkspace["apps/web/package.json"], `"*"`, `"workspace:*"`, 1))
	b.writeFile(dir, "pnpm-workspace.yaml", "packages:\n  - apps/*\n  - packages/*\n")
	b.runPnpmInstall(dir)
}

func (b *builder) createCargoProject(dir string) {
	formatManifest := func(name, dependencies string) string {
		return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n[dependencies]\n" + dependencies
	}
	b.writeFiles(dir, map[string]string{
		".gitignore":             "/target/\n",
		".cargo/config.toml":     "[source.crates-io]\nreplace-with = \"debian\"\n[source.debian]\ndirectory = \"" + debianCrates + "\"\n",
		"Cargo.toml":             "[workspace]\nresolver = \"2\"\nmembers = [\"crates/*\"]\n",
		"crates/core/Cargo.toml": formatManifest("shop-core", "regex = \"1\"\nserde_json = \"1\"\n"),
		"crates/core/src/lib.rs": `pub fn check(text: &str) -> bool {
    regex::Regex::new("[0-9]+").unwrap().is_match(text) && serde_json::from_str::<serde_json::Value>(text).is_ok()
}`,
		"crates/cli/Cargo.toml":  formatManifest("shop", "clap = \"4\"\nshop-core = { path = \"../core\" }\n"),
		"crates/cli/src/main.rs": `fn main() { clap::Command::new("shop").get_matches(); println!("{}", shop_core::check("1")); }`,
	})
	b.runCargoBuild(dir)
}

func generateNpmWorkspace(b *builder) {
	b.createNpmProject(b.mainCheckout)
	b.initRepository()
	otherVersions := map[int]string{5: "lodash@4.17.23", 6: "date-fns@4.3.0"}
	for i, worktree := range b.addWorktrees(8) {
		b.runNpm(worktree, "ci")
		if version, differs := otherVersions[i]; differs {
			b.runNpm(worktree, "install", "--save-exact", "--workspace=web", version)
			b.commitAndPush(worktree)
		}
		b.buildNextApp(worktree)
	}
}

func generatePnpmWorkspace(b *builder) {
	b.createPnpmProject(b.mainCheckout)
	b.initRepository()
	for _, worktree := range b.addWorktrees(8) {
		b.runPnpmInstall(worktree)
	}
}

func generateCargoWorkspace(b *builder) {
	b.createCargoProject(b.mainCheckout)
	b.initRepository()
	for _, worktree := range b.addWorktrees(4) {
		b.runCargoBuild(worktree)
	}
}

func generateSourceTree(b *builder) {
	archives, err := filepath.Glob(linuxSource)
	b.err = errors.Join(b.err, err, os.MkdirAll(b.mainCheckout, 0o777))
	b.runProgram(b.mainCheckout, "tar", "-xf", archives[0], "--strip-components=1", "--no-same-owner")
	b.initRepository("--force") // Debian's .gitignore ignores everything
	b.addWorktrees(3)
}
