//go:build simulate_macos

package disk

// SimulatesMacOS is set by the build tag simulate_macos, with which the tests run the logic
// for macOS on Linux: files are shared by clone and swap, and processes come from lsof and ps.
const SimulatesMacOS = true
