//go:build !simulate_macos

package disk

// SimulatesMacOS is false in every released binary; see simulate_macos.go.
const SimulatesMacOS = false
