package tui

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// pager is a scrollable text that fills the screen.
type pager struct {
	title string
	lines []string
	// offset is the first visible line, after wrapping.
	offset int
}

// wrapLines folds long lines instead of cutting them: a plan must be readable in full.
func (p *pager) wrapLines(width int) []string {
	return strings.Split(ansi.Wrap(strings.Join(p.lines, "\n"), width, "/"), "\n")
}

func (p *pager) scroll(lineCount, width, height int) {
	p.offset = max(0, min(p.offset+lineCount, len(p.wrapLines(width))-height))
}

// render returns the visible lines, and how many follow them.
func (p *pager) render(width, height int) (visible []string, remainingCount int) {
	lines := p.wrapLines(width)
	start := max(0, min(p.offset, len(lines)-height))
	end := min(len(lines), start+height)
	return lines[start:end], len(lines) - end
}
