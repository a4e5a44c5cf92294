package pkgmgr

// Yarn Classic is version 1, and Yarn Berry is version 2 and later.
const (
	yarnClassicConfig = ".yarnrc"
	yarnClassicMarker = ".yarn-integrity"
	yarnBerryConfig   = ".yarnrc.yml"
	yarnBerryMarker   = ".yarn-state.yml"
	yarnPatchDir      = ".yarn/patches"
)

// Yarn is the Yarn package manager, in any version.
var Yarn = &Manager{Name: "yarn", InstallCommand: "yarn install", lockfileNames: []string{"yarn.lock"}}
