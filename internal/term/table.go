package term

import (
	"io"
	"slices"
	"strings"

	"github.com/mattn/go-runewidth"
)

// Fit says what a column does with a cell that is too wide.
type Fit uint8

// The values of Fit. A FixedWidth column is never narrowed.
const (
	FixedWidth Fit = iota
	TruncateMiddle
	TruncateStart
	TruncateEnd
	Wrap
	// WrapList breaks only after commas.
	WrapList
)

// Column describes one column of a table.
type Column struct {
	Title      string
	AlignRight bool
	Fit        Fit
	// MinWidth is the width below which the column is not narrowed.
	MinWidth int
	// IsKey marks a column that is truncated only once the others are at their minimum.
	IsKey bool
	// IsOptional marks a column that is hidden if a key column would otherwise be truncated.
	IsOptional bool
	// Draw, if set, returns the cell of a row for a width of up to MaxWidth. The column
	// is hidden, and Draw is never called, if it would cause another to be truncated.
	Draw     func(row, width int) string
	MaxWidth int
}

// PrintTable prints aligned rows that fit the stream's width if they can.
func (s *Stream) PrintTable(columns []Column, rows [][]Styled) {
	cells := make([][]Styled, 0, len(rows)+1)
	if slices.ContainsFunc(columns, func(c Column) bool { return c.Title != "" }) {
		cells = append(cells, make([]Styled, len(columns)))
		for i, column := range columns {
			cells[0][i] = Dim.Apply(column.Title)
		}
	}
	headerRowCount := len(cells)
	for _, row := range rows {
		escaped := make([]Styled, len(row))
		for i, cell := range row {
			escaped[i] = cell.Style.Apply(Escape(cell.Text))
		}
		cells = append(cells, escaped)
	}
	layout := computeLayout(columns, cells, s.Width)
	for rowIndex, row := range cells {
		for i, column := range columns {
			if column.Draw != nil && rowIndex >= headerRowCount && layout.widths[i] != hiddenWidth {
				row[i].Text = column.Draw(rowIndex-headerRowCount, layout.widths[i])
			}
		}
		s.printRow(columns, row, layout.widths, layout.gap)
	}
}

func (s *Stream) printRow(columns []Column, row []Styled, widths []int, gap int) {
	lines := make([][]string, len(row))
	height := 1
	for i, cell := range row {
		lines[i] = fitText(cell.Text, columns[i].Fit, widths[i])
		height = max(height, len(lines[i]))
	}
	for lineIndex := range height {
		var line strings.Builder
		for i, cell := range row {
			if widths[i] == hiddenWidth {
				continue
			}
			text := ""
			if lineIndex < len(lines[i]) {
				text = lines[i][lineIndex]
			}
			padding := strings.Repeat(" ", max(0, widths[i]-runewidth.StringWidth(text)))
			if columns[i].AlignRight {
				line.WriteString(padding + s.applyStyle(cell.Style, text))
			} else {
				line.WriteString(s.applyStyle(cell.Style, text) + padding)
			}
			line.WriteString(strings.Repeat(" ", gap))
		}
		_, _ = io.WriteString(s, strings.TrimRight(line.String(), " ")+"\n")
	}
}

func fitText(text string, fit Fit, width int) []string {
	excess := runewidth.StringWidth(text) - width
	switch {
	case excess <= 0:
	case fit == Wrap:
		return wrapText(text, " ", width)
	case fit == WrapList:
		return wrapText(text, ", ", width)
	case fit == TruncateEnd:
		text = runewidth.Truncate(text, width, "…")
	case fit == TruncateStart:
		text = runewidth.TruncateLeft(text, excess+1, "…")
	case fit == TruncateMiddle:
		start := runewidth.Truncate(text, width/2, "")
		text = start + runewidth.TruncateLeft(text, excess+1+runewidth.StringWidth(start), "…")
	}
	return []string{text}
}
