package agent

// KeepFileName is the file that pins a worktree when it is in the root directory.
// Claude's desktop app honors it too.
const KeepFileName = ".worktree-keep"
