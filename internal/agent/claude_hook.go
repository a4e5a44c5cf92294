package agent

import (
	"errors"
	"io"

	"wtjanitor/internal/textfile"
)

// HookInput is the JSON object that Claude Code writes to a hook's standard input.
type HookInput struct {
	Cwd          string `json:"cwd"`
	Name         string `json:"name"`
	WorktreePath string `json:"worktree_path"`
}

// ParseHookInput decodes a HookInput from reader. Empty input is an error.
func ParseHookInput(reader io.Reader) (HookInput, error) {
	const sourceName = "the hook's input"
	text, err := textfile.ReadFrom(sourceName, reader)
	if err != nil {
		return HookInput{}, err
	}
	var input *HookInput
	if err := textfile.DecodeJSON(sourceName, text, &input); err != nil {
		return HookInput{}, err
	}
	if input == nil {
		return HookInput{}, errors.New(sourceName + " is empty; expected a JSON object on standard input")
	}
	return *input, nil
}
