package term

import "github.com/mattn/go-runewidth"

// hiddenWidth is the width of a column that is not printed.
const hiddenWidth = -1

// tableLayout is the width of each column, and of the gap between two.
type tableLayout struct {
	columns []Column
	widths  []int
	gap     int
	// wordWidths holds the width of the longest text in each column that wrapping cannot break.
	wordWidths []int
}

// computeLayout fits the table into maxWidth, starting with the steps that lose no text:
// it wraps and narrows drawings, then hides drawings, then truncates. It hides optional
// columns before it truncates a key column.
func computeLayout(columns []Column, cells [][]Styled, maxWidth int) tableLayout {
	layout := tableLayout{columns: columns, widths: make([]int, len(columns)), gap: 2, wordWidths: make([]int, len(columns))}
	for i, column := range columns {
		layout.widths[i] = column.MaxWidth
		for _, row := range cells {
			layout.widths[i] = max(layout.widths[i], runewidth.StringWidth(row[i].Text))
			layout.wordWidths[i] = max(layout.wordWidths[i], measureLongestWord(row[i].Text, column.Fit))
		}
	}
	isLossless := func(column Column) bool { return column.Fit == Wrap || column.Fit == WrapList || column.Draw != nil }
	isNotKey := func(column Column) bool { return !column.IsKey }
	isAny := func(Column) bool { return true }
	const minSlack = 12 // cells that the columns need above their minimum before the gap is 2
	if layout.getTotalWidth()-max(0, layout.sumShrinkableWidths(isLossless)-minSlack) > maxWidth {
		layout.gap = 1
	}
	for i, column := range columns {
		if column.Draw != nil && layout.getTotalWidth()-layout.sumShrinkableWidths(isLossless) > maxWidth {
			layout.widths[i] = hiddenWidth
		}
	}
	for i, column := range columns {
		if column.IsOptional && layout.getTotalWidth()-layout.sumShrinkableWidths(isNotKey) > maxWidth {
			layout.widths[i] = hiddenWidth
		}
	}
	layout.shrinkColumns(maxWidth, isLossless)
	layout.shrinkColumns(maxWidth, isNotKey)
	layout.shrinkColumns(maxWidth, isAny)
	// A word that still does not fit overflows its own line, and widens no other.
	clear(layout.wordWidths)
	layout.shrinkColumns(maxWidth, isAny)
	return layout
}

// measureLongestWord returns zero unless fit wraps.
func measureLongestWord(text string, fit Fit) int {
	if fit != Wrap && fit != WrapList {
		return 0
	}
	var width int
	for _, line := range fitText(text, fit, 1) {
		width = max(width, runewidth.StringWidth(line))
	}
	return width
}

func (l tableLayout) getTotalWidth() int {
	totalWidth := -l.gap
	for _, width := range l.widths {
		if width != hiddenWidth {
			totalWidth += width + l.gap
		}
	}
	return totalWidth
}

func (l tableLayout) getShrinkableWidth(index int, isSelected func(Column) bool) int {
	column := l.columns[index]
	if !isSelected(column) || column.Fit == FixedWidth && column.Draw == nil {
		return 0
	}
	return max(0, l.widths[index]-max(column.MinWidth, len(column.Title), l.wordWidths[index]))
}

func (l tableLayout) sumShrinkableWidths(isSelected func(Column) bool) int {
	var sum int
	for i := range l.columns {
		sum += l.getShrinkableWidth(i, isSelected)
	}
	return sum
}

// shrinkColumns narrows the most shrinkable selected column, one cell at a time, until the table fits.
func (l tableLayout) shrinkColumns(maxWidth int, isSelected func(Column) bool) {
	for range min(l.getTotalWidth()-maxWidth, l.sumShrinkableWidths(isSelected)) {
		widest := 0
		for i := range l.columns {
			if l.getShrinkableWidth(i, isSelected) > l.getShrinkableWidth(widest, isSelected) {
				widest = i
			}
		}
		l.widths[widest]--
	}
}
