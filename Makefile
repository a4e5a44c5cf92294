GOLANGCI_LINT_VERSION := v2.16.0
GOLANGCI_LINT := go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)

# For example: make bench BENCH_FLAGS='--corpus npm --job report'
BENCH_FLAGS ?= --quick

.PHONY: build test lint bench

build:
	go build -o wtjanitor ./cmd/wtjanitor

test:
	go test ./...

lint:
	$(GOLANGCI_LINT) run ./...

bench:
	go run ./benchmarks $(BENCH_FLAGS)
