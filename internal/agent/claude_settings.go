package agent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"

	"wtjanitor/internal/paths"
	"wtjanitor/internal/textfile"
	"wtjanitor/internal/units"

	"howett.net/plist"
)

// ClaudeSettings is the existing Claude Code settings files of one repository,
// highest precedence first.
type ClaudeSettings []settingsFile

type settingsFile struct {
	path      string
	isManaged bool
	err       error
	// values is a map so that keys match case-sensitively, as in Claude Code.
	values map[string]json.RawMessage
}

// GetManagedSettingsDir returns the directory of the administrator's settings.
func GetManagedSettingsDir() string {
	if runtime.GOOS == "darwin" {
		return "/Library/Application Support/ClaudeCode"
	}
	return "/etc/claude-code"
}

// ReadClaudeSettings reads the settings that apply to a main checkout.
func ReadClaudeSettings(managedDir, checkout string) ClaudeSettings {
	return ReadClaudeSessionSettings(managedDir, checkout, checkout)
}

// ReadClaudeSessionSettings reads the settings of a session that started in startDir. The project
// settings are those of startDir; the local settings of the main checkout apply too.
func ReadClaudeSessionSettings(managedDir, checkout, startDir string) ClaudeSettings {
	files := readManagedSettings(managedDir)
	for _, dir := range slices.Compact([]string{startDir, checkout}) {
		files.addFile(filepath.Join(dir, ".claude/settings.local.json"), false, textfile.ReadJSON)
	}
	files.addFile(filepath.Join(startDir, ".claude/settings.json"), false, textfile.ReadJSON)
	files.addUserFile()
	return files
}

// addFile appends the file at path, which decode reads, if it exists.
func (s *ClaudeSettings) addFile(path string, isManaged bool, decode func(path string, value any) error) {
	file := settingsFile{path: path, isManaged: isManaged}
	file.err = decode(path, &file.values)
	if !isNotFound(file.err) {
		*s = append(*s, file)
	}
}

func (s *ClaudeSettings) addUserFile() {
	s.addFile(filepath.Join(getClaudeHome(), "settings.json"), false, textfile.ReadJSON)
}

// readManagedSettings reads the organization's cached settings, the MDM profiles and the files in managedDir.
func readManagedSettings(managedDir string) ClaudeSettings {
	var files ClaudeSettings
	files.addFile(filepath.Join(getClaudeHome(), "remote-settings.json"), true, textfile.ReadJSON)
	// On macOS, /Library contains both "Managed Preferences" and "Application Support/ClaudeCode".
	preferencesDir := filepath.Join(managedDir, "../../Managed Preferences")
	for _, userName := range []string{filepath.Base(paths.GetHome()), ""} {
		files.addFile(filepath.Join(preferencesDir, userName, "com.anthropic.claudecode.plist"), true, readPropertyList)
	}
	dropInDir := filepath.Join(managedDir, "managed-settings.d")
	entries, err := os.ReadDir(dropInDir)
	if err != nil && !isNotFound(err) {
		files = append(files, settingsFile{path: dropInDir, isManaged: true, err: err})
	}
	for _, entry := range slices.Backward(entries) {
		if name := entry.Name(); strings.HasSuffix(name, ".json") && !strings.HasPrefix(name, ".") {
			files.addFile(filepath.Join(dropInDir, name), true, textfile.ReadJSON)
		}
	}
	files.addFile(filepath.Join(managedDir, "managed-settings.json"), true, textfile.ReadJSON)
	return files
}

// readPropertyList decodes a binary or XML property list into value, as the equivalent JSON would be.
func readPropertyList(path string, value any) error {
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var properties map[string]any
	if _, err := plist.Unmarshal(content, &properties); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	text, err := json.Marshal(properties)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return textfile.DecodeJSON(path, text, value)
}

// readClaudeWorktreeLocation returns the absolute path in worktree.location, or "". It reads no project
// settings, since a cloned repository must not declare the user's directories to be an agent's.
func readClaudeWorktreeLocation() string {
	files := readManagedSettings(GetManagedSettingsDir())
	files.addUserFile()
	for _, file := range files {
		var settings struct {
			Location string `json:"location"`
		}
		// Without a valid location, the worktrees are still recognized by their marker files.
		_ = json.Unmarshal(file.values["worktree"], &settings)
		if filepath.IsAbs(settings.Location) || strings.HasPrefix(settings.Location, "~/") {
			return paths.Expand(settings.Location, "")
		}
	}
	return ""
}

// GetCleanupPeriod returns cleanupPeriodDays and the path of the file that sets it,
// which is empty if none does. Like Claude Code, it fails on any unreadable file
// unless a managed file of higher precedence sets the value.
func (s ClaudeSettings) GetCleanupPeriod() (cleanupPeriod time.Duration, sourcePath string, err error) {
	for _, file := range s {
		if file.err != nil {
			return 0, "", file.err
		}
		raw, isSet := file.values["cleanupPeriodDays"]
		if !isSet || sourcePath != "" {
			continue
		}
		days, err := strconv.ParseFloat(string(raw), 64)
		if err != nil || days < 1 || days != math.Trunc(days) {
			return 0, "", fmt.Errorf("%s: cleanupPeriodDays is %.40s; expected an integer of at least 1", file.path, raw)
		}
		cleanupPeriod = units.MultiplyDuration(int64(min(days, math.MaxInt32)), units.Day)
		sourcePath = file.path
		if file.isManaged {
			break
		}
	}
	return cleanupPeriod, sourcePath, nil
}

// WorktreeSettings is the "worktree" object of Claude Code's settings.
type WorktreeSettings struct {
	BaseRef            string   `json:"baseRef"`
	SparsePaths        []string `json:"sparsePaths"`
	SymlinkDirectories []string `json:"symlinkDirectories"`
}

// GetWorktreeSettings merges the files' worktree settings: a scalar comes from the
// file of highest precedence, and lists are concatenated.
func (s ClaudeSettings) GetWorktreeSettings() (merged WorktreeSettings, err error) {
	for _, file := range slices.Backward(s) {
		var settings WorktreeSettings
		if raw, isSet := file.values["worktree"]; isSet {
			file.err = textfile.DecodeJSON(file.path, raw, &settings)
		}
		if settings.BaseRef != "" && settings.BaseRef != "fresh" && settings.BaseRef != "head" {
			file.err = fmt.Errorf(`%s: worktree.baseRef is %q; expected "fresh" or "head"`, file.path, settings.BaseRef)
		}
		err = errors.Join(err, file.err)
		merged.BaseRef = cmp.Or(settings.BaseRef, merged.BaseRef)
		merged.SparsePaths = append(merged.SparsePaths, settings.SparsePaths...)
		merged.SymlinkDirectories = append(merged.SymlinkDirectories, settings.SymlinkDirectories...)
	}
	return merged, err
}
