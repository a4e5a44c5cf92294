package agent

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"wtjanitor/internal/disk"

	"github.com/ncruces/go-sqlite3"
)

const (
	// pinnedSectionID is the thread_section_id of the pinned threads.
	pinnedSectionID = "01984de2-8f74-7c91-a3b2-5c5e937cf318"
	// knownDatabaseVersion is the newest N of state_N.sqlite whose schema is known.
	knownDatabaseVersion = 5
	databaseNameFormat   = "state_%d.sqlite"
)

// readDatabasePins returns the pinned threads in the newest state database of dir, if it has one.
func readDatabasePins(dir string) ([]codexThread, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !isNotFound(err) {
		return nil, err
	}
	newestVersion := 0
	for _, entry := range entries {
		var version int
		if _, err := fmt.Sscanf(entry.Name(), databaseNameFormat, &version); err == nil && entry.Name() == fmt.Sprintf(databaseNameFormat, version) {
			newestVersion = max(newestVersion, version)
		}
	}
	if newestVersion == 0 {
		return nil, nil
	}
	path := filepath.Join(dir, fmt.Sprintf(databaseNameFormat, newestVersion))
	pins, err := readDatabase(path, func(connection *sqlite3.Conn) ([]codexThread, error) { return queryPins(connection, newestVersion) })
	if err != nil {
		return nil, fmt.Errorf("read the pinned Codex threads in %s: %w", path, err)
	}
	return pins, nil
}

func queryPins(connection *sqlite3.Conn, version int) ([]codexThread, error) {
	var columns []string
	err := queryRows(connection, `SELECT name FROM pragma_table_info('threads')`, func(row *sqlite3.Stmt) {
		columns = append(columns, row.ColumnText(0))
	})
	if err != nil {
		return nil, err
	}
	if len(columns) == 0 {
		return nil, errors.New("table threads does not exist")
	}
	var condition string
	if slices.Contains(columns, "thread_section_id") {
		condition += " OR thread_section_id = '" + pinnedSectionID + "'"
	}
	if slices.Contains(columns, "is_pinned") {
		condition += " OR is_pinned"
	}
	// A known version without either column predates the pins in the database.
	if condition == "" && version > knownDatabaseVersion {
		return nil, errors.New("table threads has neither of the columns thread_section_id and is_pinned")
	}
	cwdExpression := "''"
	if slices.Contains(columns, "cwd") {
		cwdExpression = "cwd"
	}
	var pins []codexThread
	err = queryRows(connection, "SELECT id, "+cwdExpression+" FROM threads WHERE 0"+condition, func(row *sqlite3.Stmt) {
		thread := codexThread{id: row.ColumnText(0)}
		if cwd := row.ColumnText(1); filepath.IsAbs(cwd) {
			thread.cwd = disk.ResolvePath(cwd)
		}
		pins = append(pins, thread)
	})
	return pins, err
}

func queryRows(connection *sqlite3.Conn, query string, visit func(row *sqlite3.Stmt)) error {
	statement, _, err := connection.Prepare(query)
	if err != nil {
		return err
	}
	defer statement.Close()
	for statement.Step() {
		visit(statement)
	}
	return statement.Err()
}
