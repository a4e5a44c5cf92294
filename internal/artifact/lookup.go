package artifact

import "slices"

// FindDependencyKind returns the built-in kind called name if it contains packages, and otherwise nil.
func FindDependencyKind(name string) *Kind {
	for _, kind := range slices.Concat(builtinKinds, genericKinds) {
		if kind.Name == name && kind.Ecosystem.ContainsPackages() {
			return kind
		}
	}
	return nil
}
