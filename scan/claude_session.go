package scan

import "wtjanitor/internal/agent"

// ReadClaudeSessionSettings reads the settings of a Claude Code session that started
// in startDir. It is ReadClaudeSettings if no worktree of the repository contains startDir.
func (r *Repository) ReadClaudeSessionSettings(startDir string) agent.ClaudeSettings {
	if r.FindWorktreeContaining(startDir) == nil {
		return r.ReadClaudeSettings()
	}
	return agent.ReadClaudeSessionSettings(agent.GetManagedSettingsDir(), r.getProjectDir(), startDir)
}
