TESTFLAGS ?=
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
BUILDFLAGS := -ldflags '-s -w -X github.com/pawl-run/pawl/cmd/internal/cli.release=$(VERSION)'
PLATFORMS := linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
TRIMPATH := -trimpath
PACKAGES := ./...
TAGS := integration,soak,bench

.PHONY: build install dist docs demo test test-integration soak bench lint

build:
	CGO_ENABLED=0 go build $(BUILDFLAGS) -o bin/ ./cmd/pawl ./cmd/pawl-remote

install:
	CGO_ENABLED=0 go install $(BUILDFLAGS) ./cmd/pawl ./cmd/pawl-remote

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		name=pawl-$(VERSION)-$$platform; \
		CGO_ENABLED=0 GOOS=$${platform%-*} GOARCH=$${platform#*-} go build $(TRIMPATH) $(BUILDFLAGS) -o dist/$$name/ ./cmd/...; \
		cp -R LICENSE README.md CONTRIBUTING.md docs dist/$$name/; \
		tar -C dist -czf dist/$$name.tar.gz $$name; \
		rm -r dist/$$name; \
	done
	cd dist && $(if $(shell command -v sha256sum),sha256sum,shasum -a 256) *.tar.gz >SHA256SUMS

docs:
	go test ./cmd/internal/cli -run CommandReference -update

demo:
	CGO_ENABLED=0 go build $(BUILDFLAGS) -o bin/ ./cmd/pawl
	bin/pawl demo

test:
	go test $(TESTFLAGS) $(PACKAGES)

# The tests of workers mostly wait, so their package starts first and others fill the time.
test-integration:
	go test -tags integration -run Integration -timeout 45m $(TESTFLAGS) ./cmd/pawl/survival ./...

soak:
	go test -tags soak -run Soak -count 1 -timeout 60m -v ./cmd/pawl/survival $(TESTFLAGS)

BENCH ?= .
bench:
	go test -tags bench -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 90m -p 1 ./cmd/pawl/bench ./orchestrator/internal/landing

# A cache shared with another checkout gives findings under its paths, which no exclusion matches.
lint:
	go vet ./...
	go vet -tags $(TAGS) ./...
	GOOS=darwin go vet -tags $(TAGS) ./...
	GOLANGCI_LINT_CACHE="$(CURDIR)/bin/lint-cache" golangci-lint run
