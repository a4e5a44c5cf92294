package artifact

import (
	"slices"

	"wtjanitor/internal/pkgmgr"
)

// cacheTag marks a cache under the Cache Directory Tagging Specification.
const cacheTag = "CACHEDIR.TAG"

var (
	nodeMarkers   = []string{pkgmgr.NodeManifest}
	pythonMarkers = []string{"pyproject.toml", "setup.py", "setup.cfg", "tox.ini", "noxfile.py"}
	gradleMarkers = []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"}
	dotnetMarkers = []string{"*.csproj", "*.fsproj", "*.vbproj"}
	cacheMarkers  = []string{cacheTag}
	nuxtMarkers   = []string{"nuxt.config.*"}
	zigMarkers    = []string{"build.zig"}
	dartMarkers   = []string{"pubspec.yaml"}
	mixMarkers    = []string{pkgmgr.Mix.ProjectFile}
	scriptMarkers = []string{pkgmgr.NodeManifest, "tsconfig.json"}
	yarnMarkers   = []string{pkgmgr.NodeManifest, "yarn.lock"}
	cargoSecrets  = []string{"deploy/*-keypair.json"}
)

// NodeModules is the kind of a node_modules directory.
var NodeModules = newDependencyKind(pkgmgr.Node, Dependencies)

var builtinKinds = []*Kind{
	NodeModules,
	{Name: ".next", siblingMarkers: nodeMarkers, buildCommand: "next build", outputRules: nextOutput},
	{Name: ".nuxt", siblingMarkers: nodeMarkers, buildCommand: "nuxt prepare"},
	{Name: ".output", siblingMarkers: nuxtMarkers, buildCommand: "nuxt build"},
	{Name: ".svelte-kit", siblingMarkers: nodeMarkers, buildCommand: "svelte-kit sync"},
	{Name: ".astro", siblingMarkers: nodeMarkers, buildCommand: "astro sync"},
	{Name: ".angular", siblingMarkers: []string{"angular.json"}, outputRules: angularOutput},
	{Name: ".docusaurus", siblingMarkers: nodeMarkers},
	{Name: ".parcel-cache", siblingMarkers: nodeMarkers, outputRules: parcelOutput},
	{Name: ".turbo", siblingMarkers: nodeMarkers, secretPatterns: []string{"config.json"}, outputRules: turboOutput},
	{Name: ".nx", siblingMarkers: []string{"nx.json"}, outputRules: nxOutput},

	{
		Name: "target", siblingMarkers: []string{"Cargo.toml"}, buildCommand: "cargo build",
		secretPatterns: cargoSecrets, outputRules: cargoOutput,
	},
	{Name: "target", siblingMarkers: []string{"pom.xml"}, buildCommand: "mvn package", outputRules: mavenOutput},
	{Name: "target", siblingMarkers: []string{"build.sbt"}, buildCommand: "sbt compile", outputRules: sbtOutput},
	{Name: ".gradle", siblingMarkers: gradleMarkers, secretPatterns: []string{"gradle.properties"}, outputRules: gradleCacheOutput},
	{Name: "build", siblingMarkers: gradleMarkers, buildCommand: "gradle build", outputRules: gradleOutput},

	newVenvKind(".venv"),
	newVenvKind("venv"),
	{Name: ".tox", Class: PathBound, Ecosystem: pkgmgr.PythonEnvironments, siblingMarkers: pythonMarkers, buildCommand: "tox"},
	{Name: ".nox", Class: PathBound, Ecosystem: pkgmgr.PythonEnvironments, siblingMarkers: pythonMarkers, buildCommand: "nox"},
	{Name: "__pycache__", siblingMarkers: []string{"*.py"}, outputRules: bytecodeOutput},
	{Name: ".pytest_cache", childMarkers: cacheMarkers, outputRules: pytestOutput},
	{Name: ".mypy_cache", childMarkers: cacheMarkers, outputRules: mypyOutput},
	{Name: ".ruff_cache", childMarkers: cacheMarkers, outputRules: ruffOutput},

	{Name: "bin", siblingMarkers: dotnetMarkers, buildCommand: "dotnet build", outputRules: dotnetBinOutput},
	{Name: "obj", siblingMarkers: dotnetMarkers, buildCommand: "dotnet build", outputRules: dotnetObjOutput},

	{Name: ".build", siblingMarkers: []string{"Package.swift"}, buildCommand: "swift build", outputRules: swiftOutput},
	{Name: "DerivedData", siblingMarkers: []string{"*.xcodeproj", "*.xcworkspace"}, buildCommand: "xcodebuild", outputRules: xcodeOutput},
	newDependencyKind(pkgmgr.CocoaPods, Dependencies),
	newDependencyKind(pkgmgr.Composer, Dependencies),
	newDependencyKind(pkgmgr.Mix, PathBound),
	{Name: "_build", siblingMarkers: mixMarkers, buildCommand: "mix compile", outputRules: mixOutput},
	{Name: ".dart_tool", siblingMarkers: dartMarkers, buildCommand: "dart pub get", outputRules: dartOutput},
	{Name: "build", siblingMarkers: dartMarkers, buildCommand: "flutter build", outputRules: flutterOutput},
	{Name: ".zig-cache", siblingMarkers: zigMarkers, outputRules: zigOutput},
	{Name: "zig-cache", siblingMarkers: zigMarkers, outputRules: zigOutput},
	{Name: "zig-out", siblingMarkers: zigMarkers, buildCommand: "zig build"},
	{
		Name: ".terraform", siblingMarkers: []string{"*.tf", "*.tf.json"}, buildCommand: "terraform init",
		secretPatterns: []string{"*.tfstate", "environment"}, IsOpaqueInstall: true,
	},
}

// genericKinds are tried in order, after the custom kinds.
var genericKinds = []*Kind{
	{
		Name: "target", IsGeneric: true, tags: []string{cacheTag, ".rustc_info.json"}, buildCommand: "cargo build",
		secretPatterns: cargoSecrets, outputRules: cargoOutput,
	},
	{Name: "venv", IsGeneric: true, Class: PathBound, Ecosystem: pkgmgr.PythonEnvironments, tags: []string{cacheTag, pkgmgr.VenvConfig}},
	{Name: "cmake", IsGeneric: true, tags: []string{"CMakeCache.txt"}, outputRules: cmakeOutput},
	{Name: "dist", IsGeneric: true, siblingMarkers: slices.Concat(scriptMarkers, pythonMarkers, []string{"go.mod"})},
	{Name: "out", IsGeneric: true, siblingMarkers: scriptMarkers},
	{Name: "coverage", IsGeneric: true, siblingMarkers: slices.Concat(scriptMarkers, dartMarkers, []string{"Gemfile"})},
	{Name: ".swc", IsGeneric: true, siblingMarkers: nodeMarkers},
	{Name: "_output", IsGeneric: true, siblingMarkers: []string{"go.mod", "go.work"}},
	{Name: "artifacts", IsGeneric: true, siblingMarkers: []string{"Directory.Build.props"}, buildCommand: "dotnet build"},
	{
		Name: ".pnpm-store", IsGeneric: true, buildCommand: pkgmgr.Pnpm.InstallCommand,
		siblingMarkers: []string{pkgmgr.NodeManifest, pkgmgr.PnpmWorkspaceFile, "pnpm-lock.yaml"},
	},
	{Name: ".yarn/cache", IsGeneric: true, siblingMarkers: yarnMarkers, buildCommand: "yarn install"},
	{Name: ".yarn/unplugged", IsGeneric: true, IsOpaqueInstall: true, siblingMarkers: yarnMarkers, buildCommand: "yarn install"},
	{Name: "vendor/bundle", IsGeneric: true, IsOpaqueInstall: true, siblingMarkers: []string{"Gemfile", "gems.rb"}, buildCommand: "bundle install"},
	{Name: "cache", IsGeneric: true, tags: cacheMarkers},
}

func newDependencyKind(ecosystem pkgmgr.Ecosystem, class Class) *Kind {
	return &Kind{Name: ecosystem.DirName, Class: class, Ecosystem: ecosystem, siblingMarkers: []string{ecosystem.ProjectFile}}
}

func newVenvKind(name string) *Kind {
	return &Kind{Name: name, Class: PathBound, Ecosystem: pkgmgr.NewVenv(name), childMarkers: []string{pkgmgr.VenvConfig}}
}
