package pkgmgr

import (
	"slices"

	"wtjanitor/internal/disk"
	"wtjanitor/internal/textfile"
)

// prismaClientDir, in the root of node_modules, is generated from the project's schema.
const prismaClientDir = ".prisma"

// lifecycleScriptNames are the package.json scripts that an install runs, in order.
var lifecycleScriptNames = []string{"preinstall", "install", "postinstall", "prepare"}

// Script is a step that an install runs after it has written the packages.
type Script struct {
	// Manager runs the script. It is nil for PrismaGenerate.
	Manager *Manager
	Name    string
}

// PrismaGenerate regenerates the Prisma client.
var PrismaGenerate = Script{Name: "prisma generate"}

// FormatCommand returns the command that runs the script, for display.
func (s Script) FormatCommand() string {
	if s.Manager == nil {
		return "npx " + s.Name
	}
	return s.Manager.Name + " run " + s.Name
}

// ListLifecycleScripts returns the scripts that a Node manager runs when it
// installs the package at pkg. If package.json is invalid, it returns every one.
func (m *Manager) ListLifecycleScripts(pkg *disk.Dir) []Script {
	file, found := pkg.File(NodeManifest)
	if !found {
		return nil
	}
	var manifest struct{ Scripts map[string]any }
	err := textfile.ReadJSON(file.Path(), &manifest)
	var scripts []Script
	for _, name := range lifecycleScriptNames {
		if err != nil || manifest.Scripts[name] != nil {
			scripts = append(scripts, Script{Manager: m, Name: name})
		}
	}
	return scripts
}

// IsCheckoutSpecific reports whether dir, a child of a dependency tree's root, is
// a cache or a generated client. Both derive from one checkout's sources.
func IsCheckoutSpecific(dir *disk.Dir) bool { return IsCache(dir) || dir.Name == prismaClientDir }

// HasPrismaClient reports whether any of the trees contains a generated Prisma client.
func HasPrismaClient(trees []*disk.Dir) bool {
	return slices.ContainsFunc(trees, func(root *disk.Dir) bool { return root.Contains(prismaClientDir) })
}
