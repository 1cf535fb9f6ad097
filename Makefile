# tools/need finds each program that a target needs, or installs it under .tools/.

LDFLAGS := $(if $(VERSION),-X main.version=$(VERSION))
TESTFLAGS ?= ./...
# One setting for all targets lets them share compiled packages. -race needs CGO_ENABLED=1.
export CGO_ENABLED ?= 0

.PHONY: build demo test lint clean

# Without cgo both programs are static, and run on any Linux.
build:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/ ./cli/cmd/muster ./agent/cmd/muster-agent

demo: build
	@MUSTER_RUBY="$$(tools/need ruby)" && export MUSTER_RUBY && go run ./tools/demo

test:
	MUSTER_RUBY="$$(tools/need ruby)" && export MUSTER_RUBY && go test $(TESTFLAGS)

lint:
	go vet ./...
	linter="$$(tools/need golangci-lint)" && "$$linter" run --allow-parallel-runners ./...
	rubocop="$$(tools/need rubocop)" && "$$rubocop" --cache false

clean:
	rm -rf bin .demo .tools
