# tools/need finds each program that a target needs, or installs it under .tools/.

LDFLAGS := $(if $(VERSION),-X main.version=$(VERSION))
TESTFLAGS ?= ./...
# One setting for all targets lets them share compiled packages. -race needs CGO_ENABLED=1.
export CGO_ENABLED ?= 0

.PHONY: build demo test synth lint clean

# Without cgo both programs are static, and run on any Linux.
build:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/ ./cli/cmd/muster ./agent/cmd/muster-agent

demo: build
	@MUSTER_RUBY="$$(tools/need ruby)" && export MUSTER_RUBY && go run ./tools/demo

test:
	MUSTER_RUBY="$$(tools/need ruby)" && JSII_NODE="$$(tools/need node)" && export MUSTER_RUBY JSII_NODE && go test $(TESTFLAGS)

# Builds all that cdk deploy would upload, into cdk.out/, and fails on a finding of cdk-nag. It needs no account or network.
synth:
	cdk="$$(tools/need cdk)" && AWS_EC2_METADATA_DISABLED=true CDK_DISABLE_CLI_TELEMETRY=true \
		"$$cdk" synth --quiet --no-notices --no-lookups $(if $(VERSION),--context version=$(VERSION)) $(SYNTHFLAGS)

lint:
	go vet ./...
	linter="$$(tools/need golangci-lint)" && "$$linter" run --allow-parallel-runners ./...
	rubocop="$$(tools/need rubocop)" && "$$rubocop" --cache false

clean:
	rm -rf bin cdk.out .demo .tools
