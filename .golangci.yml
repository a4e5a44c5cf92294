version: "2"

run:
  tests: true

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|print|println|os\.(Exit|Stdout|Stderr))$
          msg: only a main package prints or exits
        - pattern: ^os\.RemoveAll$
          msg: it deletes through a bind mount; use disk.RemoveTree
    # Imports point one way:
    #   front ends (cli, tui) -> view -> engines -> repolock -> scan -> leaf packages
    # A pkg entry matches that package and every package below it.
    depguard:
      rules:
        front-ends:
          files: ["!**/cmd/**", "!**/internal/cli/**", "!**/internal/tui/**"]
          deny:
            - {pkg: wtjanitor/internal/cli, desc: no lower layer imports a front end}
            - {pkg: wtjanitor/internal/tui, desc: no lower layer imports a front end}
        flag-parsing:
          files: ["!**/cmd/**", "!**/internal/cli/**", "!**/benchmarks/**"]
          deny:
            - {pkg: github.com/spf13, desc: only internal/cli parses flags}
        presentation:
          files: ["!**/cmd/**", "!**/internal/{cli,tui,view,term}/**"]
          deny:
            - {pkg: wtjanitor/internal/view, desc: return a typed value for internal/view to render}
            - {pkg: wtjanitor/internal/term, desc: only front ends and internal/view use the terminal}
        # internal/schedule quotes the command line that it writes to a crontab, and internal/pkgmgr a path in a stub.
        shell-quoting:
          files: ["!**/cmd/**", "!**/internal/{cli,tui,view,schedule,pkgmgr}/**"]
          deny:
            - {pkg: al.essio.dev/pkg/shellescape, desc: internal/view builds suggested commands}
        view:
          files: ["**/internal/view/**"]
          deny:
            - {pkg: wtjanitor/internal/repolock, desc: a view never locks or applies}
        below-engines:
          files: ["**/scan/**", "**/internal/**", "!**/internal/{cli,tui,view,fixture}/**"]
          deny:
            - {pkg: wtjanitor/backup, desc: no lower layer imports an engine}
            - {pkg: wtjanitor/dedupe, desc: no lower layer imports an engine}
            - {pkg: wtjanitor/doctor, desc: no lower layer imports an engine}
            - {pkg: wtjanitor/pack, desc: no lower layer imports an engine}
            - {pkg: wtjanitor/report, desc: no lower layer imports an engine}
            - {pkg: wtjanitor/restore, desc: no lower layer imports an engine}
            - {pkg: wtjanitor/seed, desc: no lower layer imports an engine}
            - {pkg: wtjanitor/sparse, desc: no lower layer imports an engine}
            - {pkg: wtjanitor/sweep, desc: no lower layer imports an engine}
        below-repolock:
          files: ["**/scan/**", "**/internal/**", "!**/internal/{cli,tui,view,repolock,fixture}/**", "!$test"]
          deny:
            - {pkg: wtjanitor/internal/repolock, desc: only front ends and engines use the repository lock}
        leaf-packages:
          files: ["**/internal/**", "!**/internal/{cli,tui,view,repolock,fixture}/**"]
          deny:
            - {pkg: wtjanitor/scan, desc: a leaf package imports only other leaf packages}
        # The end-to-end tests set removal.AfterStep.
        removal:
          files:
            - "!**/{backup,dedupe,pack,restore,seed,sparse,sweep}/**"
            - "!**/internal/{removal,repolock,fixture}/**"
            - "!**/cmd/wtjanitor/main_test.go"
          deny:
            - {pkg: wtjanitor/internal/removal, desc: only engines and internal/repolock delete or replace files}
        base-engines:
          files: ["**/{backup,dedupe,sparse}/*.go", "!$test"]
          deny:
            - {pkg: wtjanitor/dedupe, desc: a base engine imports only backup}
            - {pkg: wtjanitor/doctor, desc: a base engine imports only backup}
            - {pkg: wtjanitor/pack, desc: a base engine imports only backup}
            - {pkg: wtjanitor/report, desc: a base engine imports only backup}
            - {pkg: wtjanitor/restore, desc: a base engine imports only backup}
            - {pkg: wtjanitor/seed, desc: a base engine imports only backup}
            - {pkg: wtjanitor/sparse, desc: a base engine imports only backup}
            - {pkg: wtjanitor/sweep, desc: a base engine imports only backup}
        sweep:
          files: ["**/sweep/**"]
          deny:
            - {pkg: wtjanitor/seed, desc: sweep does not populate worktrees}
            - {pkg: wtjanitor/sparse, desc: sweep does not change sparse checkouts}
        seed:
          files: ["**/seed/**"]
          deny:
            - {pkg: wtjanitor/sweep, desc: seed does not remove existing worktrees}
        system-calls:
          files: ["!**/internal/disk/**", "!$test"]
          deny:
            - {pkg: golang.org/x/sys, desc: system calls belong in internal/disk}
        subprocesses:
          files: ["!**/internal/{git,pkgmgr,procs,schedule,fixture}/**", "!**/benchmarks/**", "!$test"]
          deny:
            - {pkg: os/exec, desc: "only internal/git, internal/pkgmgr, internal/procs and internal/schedule run programs"}
  exclusions:
    presets:
      - std-error-handling
    rules:
      - linters: [forbidigo]
        path: (^benchmarks/|^internal/fixture/|/main\.go$|_test\.go$)

formatters:
  enable:
    - gofmt
    - goimports
  settings:
    goimports:
      local-prefixes: [wtjanitor]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
