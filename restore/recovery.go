package restore

import "wtjanitor/internal/removal"

// These types describe interrupted removals to package view, which may not import
// internal/removal because that package can delete files.
type (
	// Recovery is the result of recovering one interrupted operation.
	Recovery = removal.Recovery
	// RollbackError reports an item that is still quarantined.
	RollbackError = removal.RollbackError
	// RecoveryError reports an operation that is left pending.
	RecoveryError = removal.RecoveryError
	// UndeletableError reports removed files that still take space.
	UndeletableError = removal.UndeletableError
)

// The kinds of RecoveryError. See [removal.RecoveryErrorKind].
const (
	UnreadableIntent         = removal.UnreadableIntent
	UnsupportedIntentFormat  = removal.UnsupportedIntentFormat
	ForeignQuarantineDir     = removal.ForeignQuarantineDir
	UnreachableQuarantineDir = removal.UnreachableQuarantineDir
	InodeMismatch            = removal.InodeMismatch
)
