// Package term formats text for a terminal. It escapes every value that it prints, so no
// file name can move the cursor, change a color or forge a line.
package term

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"wtjanitor/internal/progress"

	"github.com/mattn/go-runewidth"
	"golang.org/x/term"
)

// Stream is standard output or standard error.
type Stream struct {
	io.Writer
	IsTerminal bool
	// Width is $COLUMNS, else the width of the terminal, else 80.
	Width    int
	hasColor bool
	// onProgress, if set, replaces the progress line. See NewCapture.
	onProgress func(label string, counter *progress.Counter)

	mutex    sync.Mutex
	writeErr error
}

// Write implements io.Writer, and keeps the first error for GetWriteError.
func (s *Stream) Write(data []byte) (int, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	count, err := s.Writer.Write(data)
	if s.writeErr == nil {
		s.writeErr = err
	}
	return count, err
}

// GetWriteError returns the error of the first write that failed, or nil. The
// print methods return no error, so their caller checks this once at the end.
func (s *Stream) GetWriteError() error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.writeErr
}

// NewStream wraps w. It sends no query sequence to the terminal, since the reply can block.
func NewStream(w io.Writer) *Stream {
	const minWidth = 40
	s := &Stream{Writer: w, Width: 80}
	if file, isFile := w.(*os.File); isFile && term.IsTerminal(int(file.Fd())) {
		s.IsTerminal = true
		s.hasColor = os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			s.Width = max(width, minWidth)
		}
	}
	if width, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width > 0 {
		s.Width = max(width, minWidth)
	}
	return s
}

// Style is an ANSI SGR parameter.
type Style string

// The styles in use.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
)

// Styled is text with a style, which applies only on a stream with color.
type Styled struct {
	Style Style
	Text  string
}

// Apply applies the style to text.
func (s Style) Apply(text string) Styled { return Styled{Style: s, Text: text} }

func (s *Stream) applyStyle(style Style, escaped string) string {
	if !s.hasColor || style == Plain || escaped == "" {
		return escaped
	}
	return "\x1b[" + string(style) + "m" + escaped + "\x1b[0m"
}

// Escape replaces control characters, bidirectional controls and invalid UTF-8 with
// backslash escapes.
func Escape(text string) string {
	var out strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		if r == utf8.RuneError && size == 1 || unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp) {
			out.WriteString(strings.Trim(strconv.QuoteToASCII(text[:size]), `"`))
		} else {
			out.WriteString(text[:size])
		}
		text = text[size:]
	}
	return out.String()
}

func (s *Stream) formatEscaped(format string, args []any) string {
	escaped := make([]any, len(args))
	for i, arg := range args {
		switch value := arg.(type) {
		case Styled:
			escaped[i] = s.applyStyle(value.Style, Escape(value.Text))
		case error, fmt.Stringer:
			escaped[i] = Escape(fmt.Sprint(value))
		default:
			escaped[i] = arg
			if reflect.ValueOf(arg).Kind() == reflect.String {
				escaped[i] = Escape(fmt.Sprint(arg))
			}
		}
	}
	return fmt.Sprintf(format, escaped...)
}

// PrintLine prints one line, escaping its arguments. See GetWriteError for a failed write.
func (s *Stream) PrintLine(format string, args ...any) {
	_, _ = io.WriteString(s, s.formatEscaped(format, args)+"\n")
}

// PrintParagraph is PrintWrapped on a terminal. Elsewhere it prints one line, so that
// a script or a search of cron's mail can match it.
func (s *Stream) PrintParagraph(indent int, format string, args ...any) {
	if s.IsTerminal {
		s.PrintWrapped(indent, format, args...)
	} else {
		s.PrintLine(strings.Repeat(" ", indent)+format, args...)
	}
}

// PrintWrapped is PrintLine for unstyled text, which it indents and wraps to the width.
func (s *Stream) PrintWrapped(indent int, format string, args ...any) {
	for _, line := range wrapText(s.formatEscaped(format, args), " ", s.Width-indent) {
		_, _ = fmt.Fprintf(s, "%*s%s\n", indent, "", line)
	}
}

// wrapText breaks only after a separator, so a long path stays whole.
func wrapText(text, separator string, width int) []string {
	var lines []string
	line := ""
	for word := range strings.SplitAfterSeq(text, separator) {
		if line != "" && runewidth.StringWidth(strings.TrimRight(line+word, " ")) > width {
			lines = append(lines, strings.TrimRight(line, " "))
			line = ""
		}
		line += word
	}
	return append(lines, line)
}

// IsTerminal reports whether r is a terminal.
func IsTerminal(r io.Reader) bool {
	file, isFile := r.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// Confirm prompts with question and reads one line. Only "y" and "yes", in any case, confirm.
func (s *Stream) Confirm(ctx context.Context, in io.Reader, question string) (bool, error) {
	_, _ = io.WriteString(s, s.formatEscaped("%s [y/N] ", []any{question}))
	answers := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n') // EOF declines
		answers <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case answer := <-answers:
		return answer == "y" || answer == "yes", nil
	case <-ctx.Done():
		s.PrintLine("")
		return false, ctx.Err()
	}
}
