package view

import (
	"io"
	"maps"
	"slices"

	"wtjanitor/internal/term"
)

// The sentinel keeps the shell from trimming newlines at the end of a path. Output that is
// not a directory, such as that of --help or --json, is printed instead.
const posixFunction = `wtj() {
	[ "$#" -gt 0 ] || set -- ui
	case $1 in
	new | ui) ;;
	*) command wtjanitor "$@"; return ;;
	esac
	local wtj_output wtj_status=0 wtj_directory
	wtj_output=$(command wtjanitor "$@" && wtj_status=0 || wtj_status=$?; printf x; exit "$wtj_status") || wtj_status=$?
	wtj_output=${wtj_output%x}
	wtj_directory=${wtj_output%?}
	if [ -d "$wtj_directory" ]; then
		builtin cd -- "$wtj_directory" || return
	else
		printf %s "$wtj_output"
	fi
	return "$wtj_status"
}
`

const fishFunction = `function wtj --wraps wtjanitor
	set -q argv[1]; or set argv ui
	if not contains -- $argv[1] new ui
		command wtjanitor $argv
		return
	end
	command wtjanitor $argv | read --local --null output
	set --local exit_code $pipestatus[1]
	set --local directory
	string match --quiet --regex '(?s)^(?<directory>.*)\n\z' -- "$output"
	if test -d "$directory"
		cd $directory; or return
	else
		printf %s "$output"
	end
	return $exit_code
end
`

var functionsByShell = map[string]string{"bash": posixFunction, "zsh": posixFunction, "fish": fishFunction}

// ListShells returns the shells that NewShellInitDocument accepts.
func ListShells() []string { return slices.Sorted(maps.Keys(functionsByShell)) }

// ShellInitDocument is the output of shell-init.
type ShellInitDocument struct {
	Header
	Shell  string `json:"shell"`
	Script string `json:"script"`
}

// NewShellInitDocument returns the function for one of ListShells.
func NewShellInitDocument(shell string) *ShellInitDocument {
	return &ShellInitDocument{Shell: shell, Script: functionsByShell[shell]}
}

// PrintText prints the script unescaped. It contains no text of the user's.
func (d *ShellInitDocument) PrintText(out *term.Stream) {
	_, _ = io.WriteString(out, d.Script) // the stream keeps a write error
}
