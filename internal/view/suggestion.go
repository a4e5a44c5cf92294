package view

import (
	"wtjanitor/internal/term"
)

// Suggestion is a command that would free space.
type Suggestion struct {
	Command string `json:"command"`
	// FreedBytes is nil if the amount cannot be predicted.
	FreedBytes  *int64 `json:"bytes"`
	IsEstimated bool   `json:"estimated"`
	Effect      string `json:"effect"`
}

func printSuggestions(out *term.Stream, suggestions []Suggestion) {
	const sizeWidth = 10
	for _, suggestion := range suggestions {
		size := "?"
		if suggestion.FreedBytes != nil {
			size = formatEstimate(*suggestion.FreedBytes, suggestion.IsEstimated)
		}
		out.PrintLine("%*s  %s", sizeWidth, size, term.Bold.Apply(suggestion.Command))
		out.PrintWrapped(sizeWidth+2, "%s", suggestion.Effect)
	}
}
