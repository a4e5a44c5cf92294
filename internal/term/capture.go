package term

import (
	"strings"

	"wtjanitor/internal/progress"
)

// Capture is a stream whose text is collected for a full-screen program to display.
type Capture struct {
	*Stream
	text strings.Builder
}

// NewCapture returns a stream that formats as s does, at the given width. It draws no
// progress line: it passes each counter to onProgress, if that is not nil.
func (s *Stream) NewCapture(width int, onProgress func(label string, counter *progress.Counter)) *Capture {
	capture := &Capture{}
	capture.Stream = &Stream{Writer: &capture.text, IsTerminal: true, Width: width, hasColor: s.hasColor, onProgress: onProgress}
	return capture
}

// TakeLines returns the lines that were written since the previous call.
func (c *Capture) TakeLines() []string {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	text := strings.Trim(c.text.String(), "\n")
	c.text.Reset()
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// Format returns escaped text in its style, or plain if the stream has no color.
func (s *Stream) Format(text Styled) string { return s.formatEscaped("%s", []any{text}) }
