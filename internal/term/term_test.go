package term

import (
	"errors"
	"strings"
	"testing"
	"unicode"

	"github.com/mattn/go-runewidth"
)

func FuzzOutputIsEscaped(f *testing.F) {
	f.Add("a\x1b[2Jb\r\n\u009b\u202e\xff")
	f.Fuzz(func(t *testing.T, text string) {
		type named string
		var out strings.Builder
		stream := &Stream{Writer: &out, Width: 1 << 20}
		stream.PrintLine("%s %s %s %s", text, named(text), errors.New(text), Bold.Apply(text))
		stream.PrintTable([]Column{{}}, [][]Styled{{Red.Apply(text)}})
		output := out.String()
		if strings.Count(output, "\n") != 2 || strings.ToValidUTF8(output, "") != output ||
			strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }) {
			t.Errorf("%q was printed as %q", text, output)
		}
	})
}

func TestPrintTableFitsWidth(t *testing.T) {
	var out strings.Builder
	(&Stream{Writer: &out, Width: 40}).PrintTable(
		[]Column{{Title: "NAME", Fit: TruncateMiddle}, {Title: "BRANCH", Fit: TruncateStart}, {Title: "N", AlignRight: true}, {Title: "WHY", Fit: Wrap}},
		[][]Styled{{Plain.Apply("始まり-of-a-long-name-終わり"), Plain.Apply("feature/team/the-end"), Plain.Apply("12"), Plain.Apply("one two three four five")}})
	for line := range strings.Lines(out.String()) {
		if runewidth.StringWidth(strings.TrimSuffix(line, "\n")) > 40 {
			t.Errorf("too wide: %q", line)
		}
	}
	for _, expected := range []string{"始", "わり", "the-end", "five"} {
		if !strings.Contains(out.String(), expected) {
			t.Errorf("%s is missing:\n%s", expected, &out)
		}
	}
}

func TestConfirmAcceptsOnlyYes(t *testing.T) {
	for answer, expected := range map[string]bool{"y\n": true, "YES\r\n": true, "\n": false, "": false, "yellow\n": false} {
		if actual, _ := NewStream(new(strings.Builder)).Confirm(t.Context(), strings.NewReader(answer), "?"); actual != expected {
			t.Errorf("Confirm(%q) = %v, expected %v", answer, actual, expected)
		}
	}
}

func TestPrintTableHidesDrawingBeforeTruncating(t *testing.T) {
	columns := []Column{
		{Fit: TruncateMiddle, IsKey: true},
		{Fit: TruncateStart, MinWidth: 4},
		{MinWidth: 4, MaxWidth: 8, Draw: func(_, width int) string { return strings.Repeat("#", width) }},
	}
	for width, expected := range map[int]string{
		40: "long-worktree  branch-name  ########\n",
		30: "long-worktree branch-name ####\n",
		29: "long-worktree branch-name\n",
		18: "long-worktree …ame\n",
		14: "long…tree …ame\n",
	} {
		var out strings.Builder
		row := []Styled{Plain.Apply("long-worktree"), Plain.Apply("branch-name"), {}}
		(&Stream{Writer: &out, Width: width}).PrintTable(columns, [][]Styled{row})
		if out.String() != expected {
			t.Errorf("width %d: got %q, expected %q", width, &out, expected)
		}
	}
}
