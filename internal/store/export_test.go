package store

// The tests that use package fixture are external, because that package depends on this one.
const (
	TemporarySuffix   = temporarySuffix
	PackSuffix        = packSuffix
	BlockSize         = blockSize
	MaxSmallPackCount = maxSmallPackCount
	MaxChunkSize      = maxChunkSize
)

func (s *Store) GetDirectory() string { return s.directory }

func (s *Store) ListFiles(suffix string) ([]string, error) { return s.listFiles(suffix) }
