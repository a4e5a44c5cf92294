package artifact

// A file that no rule matches is stored, so an incomplete list costs only space. A rule
// accepts any name only in a directory whose own name the tool generates. Packages that
// may have been released or signed (jar, apk, xcarchive), reports and logs have no rule.

// Fragments of the expressions.
const (
	rootDir = ``
	anyName = `.+`
	// subtree extends the expression of a directory to all of its descendants.
	subtree = `(/.*)?`
	// cargoProfile is PROFILE or TRIPLE/PROFILE, optionally below an editor's own target directory.
	cargoProfile = `[^/]+(/[^/]+){0,2}`
	cargoUnit    = `[^/]+-[0-9a-f]{16}`
)

var cacheTagRule = newRule(rootDir, `CACHEDIR\.TAG|\.gitignore`)

var cargoOutput = []outputRule{
	newRule(`([^/]+)?`, `CACHEDIR\.TAG|\.rustc_info\.json|\.rustdoc_fingerprint\.json|\.future-incompat-report\.json`),
	newRule(cargoProfile, `\.cargo(-build|-artifact)?-lock`),
	newRule(cargoProfile+`/deps`, `.+\.(d|o|a|rlib|rmeta|so|dylib|dwo|wasm)|[^.]+-[0-9a-f]+`),
	newRule(cargoProfile+`/incremental`+subtree, `.+\.(o|bc|bin|dwo|lock|rmeta)`),
	newRule(cargoProfile+`/(\.fingerprint|build)/`+cargoUnit+subtree, anyName),
	newRule(cargoProfile+`/build/[^/]+/[0-9a-f]{16}`+subtree, anyName),
	// Cargo writes a dep-info file beside each final binary and library.
	newRule(`([^/]+/)?(debug|release)(/examples)?`, `[^.]+(\.(d|a|rlib|so|dylib|wasm))?`).requireSibling(".d"),
}

// A standalone server runs in .next/standalone and may write data there, so it has no rule.
var nextOutput = []outputRule{
	newRule(`(dev)?`, `BUILD_ID|trace(-build)?|turbopack|package\.json|.+-manifest\.json|.+\.nft\.json|export-marker\.json|required-server-files\.js(on)?`),
	newRule(`(dev/)?cache`, `\.(previewinfo|rscinfo|tsbuildinfo)`),
	newRule(`(dev/)?cache/(webpack|turbopack|swc|eslint|images|fetch-cache)`+subtree, anyName),
	newRule(`(dev/)?(server|static|build|types|diagnostics)`+subtree, `.+\.(js|json|map|css|html|rsc|meta|body|ts|wasm|woff2)`),
}

var (
	angularOutput = []outputRule{newRule(`cache/\d+\.\d+\.[^/]+`+subtree, anyName)}
	parcelOutput  = []outputRule{newRule(rootDir, `(data|lock)\.mdb|[0-9a-f]{16}([-.].+)?`)}
	turboOutput   = []outputRule{newRule(`cache`, `[0-9a-f]{16}(\.tar\.zst|-meta\.json|-manifest\.json)`)}
	nxOutput      = []outputRule{newRule(`cache/\d{10,}`+subtree, anyName)}
)

var (
	mavenOutput = []outputRule{
		newRule(`(test-)?classes`+subtree, `.+\.class`),
		newRule(`maven-status`+subtree, `.+\.lst`),
	}
	sbtOutput = []outputRule{
		newRule(`([^/]+/)?(test-)?classes`+subtree, `.+\.(class|tasty|sjsir|nir)`),
		newRule(`([^/]+/)?(test-)?zinc`, `inc_compile.*\.zip`),
	}
	gradleCacheOutput = []outputRule{
		newRule(`(\d+\.\d+[^/]*|buildOutputCleanup|configuration-cache|vcs-1)`+subtree, `.+\.(bin|lock)|(gc|cache)\.properties`),
	}
	gradleOutput = []outputRule{
		newRule(`(classes|tmp)`+subtree, `.+\.(class|kotlin_module)|previous-compilation-data\.bin`),
		newRule(`kotlin/[^/]+/(cacheable|local-state)`+subtree, anyName),
		newAndroidRule("intermediates"),
	}
	flutterOutput = []outputRule{newAndroidRule(`[^/]+/intermediates`), newRule(rootDir, `.+\.cache\.dill(\.track\.dill)?`)}
	dartOutput    = []outputRule{newRule(`flutter_build/[0-9a-f]{32}`+subtree, anyName)}
)

func newAndroidRule(dirExpression string) outputRule {
	return newRule(dirExpression+`/.+`, `.+\.(class|dex|jar|flat|ap_|so|o|xml|json|bin)`)
}

var (
	bytecodeOutput = []outputRule{newRule(rootDir, `.+\.pyc`)}
	pytestOutput   = []outputRule{cacheTagRule, newRule(`v/cache`, `lastfailed|nodeids|stepwise`)}
	mypyOutput     = []outputRule{cacheTagRule, newRule(`\d+\.\d+`+subtree, `.+\.(data|meta)\.(json|ff)|@plugins_snapshot\.json`)}
	ruffOutput     = []outputRule{cacheTagRule, newRule(`\d+\.\d+\.\d+`, `\d+`)}
)

var (
	// A program reads and writes files beside its executable, and a library without
	// symbols may have been copied there manually.
	dotnetBinOutput = []outputRule{
		newRule(`.+`, `.+\.(dll|exe|pdb)`).requireSibling(".pdb"),
		newRule(`.+`, `.+\.(deps|runtimeconfig)\.json`),
	}
	dotnetObjOutput = []outputRule{
		newRule(rootDir, `project\.(assets\.json|nuget\.cache)|.+\.nuget\.(dgspec\.json|g\.props|g\.targets)`),
		newRule(`.+`, `apphost|.+\.(dll|pdb|cache|g\.cs|AssemblyInfo\.cs|AssemblyAttributes\.cs|FileListAbsolute\.txt)`),
	}
)

const clangOutputNames = `.+\.(o|d|dia|pcm|pch|swiftdeps|swiftmodule|swiftdoc|swiftsourceinfo)`

var (
	swiftOutput = []outputRule{
		newRule(`([^/]+-[^/]+/){1,2}(debug|release)`+subtree, clangOutputNames),
		newRule(`([^/]+-[^/]+/){1,2}(debug|release)/index/store/.+`, anyName),
	}
	xcodeOutput = []outputRule{
		newRule(`([^/]+/)?(Build/Intermediates|ModuleCache|Index)\.noindex`+subtree, clangOutputNames),
		newRule(`([^/]+/)?Index\.noindex/DataStore/.+`, anyName),
	}
	cmakeOutput = []outputRule{newRule(`(.+/)?CMakeFiles/[^/]+\.dir`+subtree, `.+\.(o|obj|o\.d|gch|pch)`)}
	// Mix recompiles only if the manifests in .mix are deleted together with the modules.
	mixOutput = []outputRule{newRule(`[^/]+/lib/[^/]+/(ebin|consolidated|\.mix)`, `.+\.(beam|app)|compile\..+`)}
	zigOutput = []outputRule{newRule(`o/[0-9a-f]{32}`+subtree, anyName), newRule(`h|z`, `[0-9a-f]{32}(\.txt)?|timestamp`)}
)
