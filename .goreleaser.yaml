version: 2
project_name: wtjanitor

before:
  hooks:
    - scripts/release-assets build

builds:
  - main: ./cmd/wtjanitor
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version=v{{ .Version }}"]

archives:
  - files:
      - LICENSE
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: build/man/*, dst: man, strip_parent: true }
      - { src: build/completions/*, dst: completions, strip_parent: true }

nfpms:
  - formats: [deb]
    maintainer: The wtjanitor authors
    description: Keeps git worktrees from eating the disk
    license: MIT
    section: vcs
    dependencies: ["git (>= 1:2.36)"]
    suggests: [cron]
    contents:
      - { src: build/man/*.1.gz, dst: /usr/share/man/man1/ }
      - { src: build/completions/wtjanitor.bash, dst: /usr/share/bash-completion/completions/wtjanitor }
      - { src: build/completions/wtjanitor.zsh, dst: /usr/share/zsh/vendor-completions/_wtjanitor }
      - { src: build/completions/wtjanitor.fish, dst: /usr/share/fish/vendor_completions.d/wtjanitor.fish }
      - { src: LICENSE, dst: /usr/share/doc/wtjanitor/copyright }
      - { src: README.md, dst: /usr/share/doc/wtjanitor/README.md }
      - { src: docs/*.md, dst: /usr/share/doc/wtjanitor/docs/ }

changelog:
  disable: true
