TESTFLAGS ?=
TAGS := integration,soak,bench

.PHONY: build install demo test test-integration soak bench lint

build:
	CGO_ENABLED=0 go build -o bin/pawl ./cmd/pawl

install:
	CGO_ENABLED=0 go install ./cmd/pawl

demo: build
	bin/pawl demo

test:
	go test $(TESTFLAGS) ./...

test-integration:
	go test -tags integration -run Integration -timeout 45m $(TESTFLAGS) ./...

soak:
	go test -tags soak -run Soak -count 1 -timeout 60m -v ./cmd/pawl/survival $(TESTFLAGS)

BENCH ?= .
bench:
	go test -tags bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 90m ./cmd/pawl/bench

lint:
	go vet ./...
	go vet -tags $(TAGS) ./...
	GOOS=darwin go vet -tags $(TAGS) ./...
	golangci-lint run
