package term

import (
	"io"
	"strings"
	"time"

	"wtjanitor/internal/progress"
	"wtjanitor/internal/units"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"
	"github.com/sourcegraph/conc"
)

const (
	// progressDelay keeps the progress line from flickering during a short operation.
	progressDelay    = 400 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	progressBarWidth = 20
	eraseLine        = "\r\x1b[K"
)

// ShowProgress runs work with a new counter. On a terminal, a line shows the counter from
// progressDelay until work returns, and is then erased.
func (s *Stream) ShowProgress(label string, work func(*progress.Counter) error) error {
	counter := &progress.Counter{}
	if s.onProgress != nil {
		s.onProgress(label, counter)
	}
	if !s.IsTerminal || s.onProgress != nil {
		return work(counter)
	}
	done := make(chan struct{})
	var group conc.WaitGroup
	group.Go(func() { s.drawProgress(label, counter, done) })
	defer group.Wait()
	defer close(done)
	return work(counter)
}

func (s *Stream) drawProgress(label string, counter *progress.Counter, done <-chan struct{}) {
	select {
	case <-done:
		return
	case <-time.After(progressDelay):
	}
	for {
		// eraseLine cannot erase a line that has wrapped.
		line := runewidth.Truncate(FormatProgress(label, counter.GetStatus()), s.Width-1, "")
		_, _ = io.WriteString(s, eraseLine+line)
		select {
		case <-done:
			_, _ = io.WriteString(s, eraseLine)
			return
		case <-time.After(progressInterval):
		}
	}
}

// FormatProgress returns a bar with byte counts if the total is known, and otherwise the file count.
func FormatProgress(label string, status progress.Status) string {
	line := label + "…"
	switch {
	case status.TotalBytes > 0:
		doneBytes := min(max(0, status.DoneBytes), status.TotalBytes)
		filledWidth := int(float64(doneBytes) / float64(status.TotalBytes) * progressBarWidth)
		bar := strings.Repeat("█", filledWidth) + strings.Repeat("░", progressBarWidth-filledWidth)
		return line + " " + bar + " " + units.FormatSize(doneBytes) + " of " + units.FormatSize(status.TotalBytes)
	case status.FileCount > 0:
		return line + " " + humanize.Comma(status.FileCount) + " files"
	default:
		return line
	}
}
