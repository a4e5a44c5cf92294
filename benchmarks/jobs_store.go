package main

const (
	// The peers keep their archives on the filesystem of the corpus, as the store does.
	restic      = "RESTIC_PASSWORD=benchmark restic --quiet --repo ../restic --cache-dir ../restic-cache "
	allTrees    = ".claude/worktrees/*/node_modules"
	task1Tree   = task1 + "/node_modules"
	deleteTree  = "rm -rf " + task1Tree
	hasManifest = "test -f " + task1Tree + "/.package-lock.json"
)

// storeJobs compare the store with archivers. The archivers get the same directories that pack takes.
var storeJobs = []job{
	{
		name:               "pack",
		preconditionScript: hasNpmTree,
		isDestructive:      true,
		tolerance:          0.04,
		verifyScript:       "test ! -e " + task1Tree + "/.package-lock.json",
		tools: []tool{
			newWtjanitorTool("pack .claude/worktrees/* --yes").withStoredCopy(),
			gitClean,
			{
				name:            "restic backup + rm",
				requiredProgram: "restic",
				prepareScript:   restic + "init",
				script:          listArtifacts + restic + `backup "$@"; rm -rf "$@"`,
			},
			{
				name:            "tar + zstd + rm",
				requiredProgram: "zstd",
				runsOnce:        true,
				script: forEachWorktree + `set -- $(ls -d "$w"/node_modules "$w"/apps/*/node_modules "$w"/apps/*/.next 2>/dev/null || true); ` +
					`tar -cf - "$@" | zstd -q -T0 -o "../${w##*/}.tar.zst"; rm -rf "$@"; done`,
			},
		},
	},
	{
		name:               "unpack",
		preconditionScript: hasNpmTree,
		// Only node_modules is left to pack, since npm ci produces nothing else.
		setupScript: "rm -rf " + task1 + "/apps/*/.next\n" +
			"if command -v restic; then " + restic + "init; " + restic + "backup " + task1Tree + "; fi\n" +
			"if command -v zstd; then tar -cf - " + task1Tree + " | zstd -q -o ../tree.tar.zst; fi",
		verifyScript: hasManifest,
		tools: []tool{
			newWtjanitorTool("unpack task-1").withPreparation("wtjanitor pack task-1 --yes"),
			{name: "restic restore", requiredProgram: "restic", prepareScript: deleteTree, script: restic + "restore latest --target ."},
			{name: "tar + zstd", requiredProgram: "zstd", prepareScript: deleteTree, script: "zstd -dc ../tree.tar.zst | tar -xf -"},
			{name: "npm ci", restriction: "npm", prepareScript: deleteTree, script: "cd " + task1 + "; npm ci --no-audit --no-fund --prefer-offline"},
		},
	},
}

// listArtifacts sets the positional parameters to the artifacts of every worktree.
const listArtifacts = `set -- $(ls -d ` + allTrees + ` .claude/worktrees/*/apps/*/node_modules .claude/worktrees/*/apps/*/.next 2>/dev/null || true); `
