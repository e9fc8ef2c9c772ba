TESTFLAGS ?=
TAGS := integration,soak,bench

.PHONY: build install demo test test-integration soak lint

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

lint:
	go vet ./...
	go vet -tags $(TAGS) ./...
	GOOS=darwin go vet -tags $(TAGS) ./...
	golangci-lint run
