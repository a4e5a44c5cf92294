package agent

import (
	"errors"
	"io"
	"net/url"
	"os"
	"sync"
	"syscall"

	"wtjanitor/internal/disk"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// SQLite's own read-only mode creates the -shm and -wal files of a WAL database, and its
// immutable mode ignores the WAL. This file reads both files in place, and can modify neither.

const readOnlyVFSName = "wtjanitor-read-only"

var registerReadOnlyVFS = sync.OnceFunc(func() { vfs.Register(readOnlyVFSName, readOnlyVFS{}) })

// readDatabase calls query with a connection to the database at path. It takes no
// lock, so it repeats a query that overlapped with a checkpoint.
func readDatabase[T any](path string, query func(*sqlite3.Conn) ([]T, error)) ([]T, error) {
	const maxAttemptCount = 5
	registerReadOnlyVFS()
	path = disk.ResolvePath(path) // the WAL is beside the target of a symlink
	for range maxAttemptCount {
		before := readDatabaseVersion(path)
		rows, err := runQuery(path, query)
		if readDatabaseVersion(path) == before {
			return rows, err
		}
	}
	return nil, errors.New("the database changed during every attempt to read it")
}

func runQuery[T any](path string, query func(*sqlite3.Conn) ([]T, error)) ([]T, error) {
	uri := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&vfs=" + readOnlyVFSName}
	connection, err := sqlite3.OpenFlags(uri.String(), sqlite3.OPEN_READONLY|sqlite3.OPEN_URI)
	if err != nil {
		return nil, err
	}
	defer connection.Close()
	// In exclusive mode the WAL index is on the heap instead of in the -shm file.
	if err := connection.Exec("PRAGMA locking_mode=EXCLUSIVE"); err != nil {
		return nil, err
	}
	return query(connection)
}

// databaseVersion changes when pages are overwritten, by a checkpoint or a restart of the
// WAL. It does not change when a transaction is appended, which does not affect a reader.
type databaseVersion struct {
	entry     disk.Entry
	walHeader [32]byte
}

// readDatabaseVersion leaves the fields of an absent or unreadable file zero.
func readDatabaseVersion(path string) databaseVersion {
	info, _ := disk.Lstat(path)
	version := databaseVersion{entry: info.Entry}
	if wal, err := disk.Open(path + "-wal"); err == nil {
		_, _ = wal.ReadAt(version.walHeader[:], 0)
		wal.Close()
	}
	return version
}

// readOnlyVFS is a SQLite filesystem that neither writes nor locks.
type readOnlyVFS struct{}

func (readOnlyVFS) Open(name string, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0) // opening a FIFO must not block
	if isNotFound(err) && flags&vfs.OPEN_WAL != 0 {
		file, err = os.Open(os.DevNull) // a cleanly closed database has no WAL
	}
	if err != nil {
		return nil, flags, err
	}
	return readOnlyFile{file: file}, flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE) | vfs.OPEN_READONLY, nil
}

func (readOnlyVFS) Delete(string, bool) error                          { return sqlite3.READONLY }
func (readOnlyVFS) Access(name string, _ vfs.AccessFlag) (bool, error) { return disk.Exists(name), nil }
func (readOnlyVFS) FullPathname(name string) (string, error)           { return name, nil }

type readOnlyFile struct{ file *os.File }

func (f readOnlyFile) Size() (int64, error) { return f.file.Seek(0, io.SeekEnd) }
func (f readOnlyFile) Close() error         { return f.file.Close() }
func (f readOnlyFile) ReadAt(buffer []byte, offset int64) (int, error) {
	return f.file.ReadAt(buffer, offset)
}

func (readOnlyFile) WriteAt([]byte, int64) (int, error)              { return 0, sqlite3.READONLY }
func (readOnlyFile) Truncate(int64) error                            { return sqlite3.READONLY }
func (readOnlyFile) Sync(vfs.SyncFlag) error                         { return nil }
func (readOnlyFile) Lock(vfs.LockLevel) error                        { return nil }
func (readOnlyFile) Unlock(vfs.LockLevel) error                      { return nil }
func (readOnlyFile) CheckReservedLock() (bool, error)                { return false, nil }
func (readOnlyFile) SectorSize() int                                 { return 0 }
func (readOnlyFile) DeviceCharacteristics() vfs.DeviceCharacteristic { return 0 }
