package pkgmgr

// Mix is Elixir's deps tree.
var Mix = Ecosystem{
	DirName:        "deps",
	ProjectFile:    "mix.exs",
	Manifest:       "mix.exs",
	DefaultCommand: "mix deps.get",
}
