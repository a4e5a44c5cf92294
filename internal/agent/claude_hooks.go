package agent

import (
	"encoding/json"
	"maps"
	"slices"
)

// ClaudeHook is one command that Claude Code's settings run on an event.
type ClaudeHook struct {
	Event        string
	Command      string
	SettingsFile string
}

// ListHooks returns the command hooks of every settings file. It skips a "hooks" value of another shape.
func (s ClaudeSettings) ListHooks() []ClaudeHook {
	var hooks []ClaudeHook
	for _, file := range s {
		var matchersByEvent map[string][]struct {
			Hooks []struct {
				Command string `json:"command"`
			} `json:"hooks"`
		}
		_ = json.Unmarshal(file.values["hooks"], &matchersByEvent) // most files have no hooks
		for _, event := range slices.Sorted(maps.Keys(matchersByEvent)) {
			for _, matcher := range matchersByEvent[event] {
				for _, hook := range matcher.Hooks {
					hooks = append(hooks, ClaudeHook{Event: event, Command: hook.Command, SettingsFile: file.path})
				}
			}
		}
	}
	return hooks
}
