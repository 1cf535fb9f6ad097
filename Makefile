# tools/need finds each program that a target needs, or installs it under .tools/.

LDFLAGS := $(if $(VERSION),-X main.version=$(VERSION))
TESTFLAGS ?= ./...
# One setting for all targets lets them share compiled packages. -race needs CGO_ENABLED=1.
export CGO_ENABLED ?= 0

.PHONY: test-released test-hosts test-fast test-race simulate mutants bench-fleet bench-peers bench-server bench-coldstart dist test-dist build demo test fuzz test-rubies test-clients reference synth bench bench-engine lint clean

# Without cgo both programs are static, and run on any Linux.
build:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/ ./cli/cmd/muster ./agent/cmd/muster-agent

demo: build
	@MUSTER_RUBY="$$(tools/need ruby)" && export MUSTER_RUBY && go run ./tools/demo

test:
	MUSTER_RUBY="$$(tools/need ruby)" && JSII_NODE="$$(tools/need node)" && MUSTER_CHROMIUM="$$(tools/need chromium)" && \
		export MUSTER_RUBY JSII_NODE MUSTER_CHROMIUM && go test -timeout 30m $(TESTFLAGS)

# The quick loop, which needs only Go and git: the rules, the handlers on the local adapters, and a few seeds of the simulation.
FAST = ./events/... $$(go list ./shared/... | grep -v -e /aws -e /installer) ./functions/... ./cli/internal/stackfile ./test/links
test-fast:
	go test -skip OnMoto $(FAST)
	go test ./test/sim -run Seeds -seeds 20

# Needs a C compiler. The programs that the scripts run get the race detector too.
test-race:
	$(MAKE) test CGO_ENABLED=1 TESTFLAGS='-race $(TESTFLAGS)'

# make test runs each fuzz target's seeds. This looks for more, and go test keeps what fails under testdata/fuzz/.
FUZZTIME ?= 20s
fuzz:
	MUSTER_RUBY="$$(tools/need ruby)" && export MUSTER_RUBY && \
		grep -rHo --include '*_test.go' '^func Fuzz[A-Za-z]*' agent cli functions shared | while IFS=': ' read -r file _ name; do \
			go test "./$${file%/*}" -run '^$$' -fuzz "^$$name\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 100x $(FUZZFLAGS) || exit; \
		done

# make test runs every conformance case on this machine's Ruby. This runs a sample on the oldest and the newest.
test-rubies:
	for tool in ruby-oldest ruby-newest; do \
		ruby="$$(tools/need $$tool)" && MUSTER_RUBY="$$ruby" go test ./test/conformance ./test/reference \
			-run 'Generated|Cases/.*/(attr|custom|deploy|dsl|library|lwrp|run|template)-' || exit; \
	done

# make test has the Go SDK's OpsWorks client. This has the slow ones: Debian's AWS CLI, and OpenTofu (1.2 GB).
test-clients:
	tools/need tofu >/dev/null
	MUSTER_RUBY="$$(tools/need ruby)" && JSII_NODE="$$(tools/need node)" && export MUSTER_RUBY JSII_NODE && \
		go test -tags clients -count 1 -timeout 20m -run 'AWSCLI|OpenTofu' ./test/clients ./test/rig

# Runs the CLI and the agent of an earlier commit against this tree's server. It needs that commit in the clone.
RELEASED ?= 91fa708
test-released:
	MUSTER_RUBY="$$(tools/need ruby)" && export MUSTER_RUBY && test/released/run '$(RELEASED)'

# Boots three hosts with systemd, and needs root. COOKBOOKS=DIR tries AWS's release-chef-11.10 cookbooks on them instead,
# and COMMUNITY=DIR a chef-repo with the community's nginx and haproxy cookbooks.
test-hosts:
	test/hosts/run $(if $(COOKBOOKS),'$(COOKBOOKS)')

# Builds all that cdk deploy would upload, into cdk.out/, and fails on a finding of cdk-nag. It needs no account or network.
synth:
	cdk="$$(tools/need cdk)" && AWS_EC2_METADATA_DISABLED=true CDK_DISABLE_CLI_TELEMETRY=true \
		"$$cdk" synth --quiet --no-notices --no-lookups $(if $(VERSION),--context version=$(VERSION)) $(SYNTHFLAGS)

# See docs/releases.md.
dist:
	tools/release/dist

# Needs root. It builds the CLI only for this machine.
test-dist:
	PLATFORMS="linux/$$(go env GOARCH)" tools/release/dist
	MUSTER_RUBY="$$(tools/need ruby)" test/release/run

# Writes docs/resources.md, and the vocabulary of `muster cookbooks check`.
reference:
	$(MAKE) test TESTFLAGS='./test/reference -update'

# Runs SEEDS seeds of the simulation, in one process for each core. See docs/simulation.md.
SEEDS ?= 10000
JOBS ?= $(shell nproc)
simulate:
	go test -c -o bin/sim ./test/sim
	each=$$(( ($(SEEDS) + $(JOBS) - 1) / $(JOBS) )) && \
		seq 1 $$each $(SEEDS) | xargs -P $(JOBS) -n 1 bin/sim -test.run Seeds $(SIMFLAGS) -seeds $$each -first

# Requires the simulation to catch the product without each of some protections.
mutants:
	go run ./test/sim/mutants

bench: bench-fleet bench-engine bench-coldstart bench-peers bench-server

# On the simulation's clock, so its figures are the same on any machine.
bench-fleet:
	go test -c -tags fleet -o bin/bench-fleet ./test/sim
	bin/bench-fleet -test.run Fleet

# Needs root and Puppet. See docs/performance.md.
bench-engine: build
	go build -o bin/bench-engine ./tools/bench/engine
	ruby="$$(tools/need ruby)" && AWS_EC2_METADATA_DISABLED=true tools/throwaway --show . bin/bench-engine -ruby "$$ruby" $(BENCHFLAGS)

# Each needs root and 4 GiB of memory, and can take over a quarter of an hour. docs/performance.md has flags for quick runs.
bench-peers bench-server: bench-%: build
	go build -o bin/$@ ./tools/bench/$* && go build -o bin/swarm ./agent/swarm
	rm -rf bin/work && mkdir bin/work
	MUSTER_RUBY="$$(tools/need ruby)" AWS_EC2_METADATA_DISABLED=true \
		tools/throwaway --show . --keep bin/work bin/$@ -work "$$PWD/bin/work" $(BENCHFLAGS)

# Both are built as the CDK app builds a function.
bench-coldstart:
	go build -tags lambda.norpc -ldflags '-s -w' -o bin/lambda-api ./functions/api/lambda
	go build -tags lambda.norpc -ldflags '-s -w' -o bin/lambda-bare ./tools/bench/coldstart/bare
	go run ./tools/bench/coldstart

lint:
	go vet ./...
	linter="$$(tools/need golangci-lint)" && "$$linter" run --allow-parallel-runners ./...
	rubocop="$$(tools/need rubocop)" && "$$rubocop" --cache false
	actionlint="$$(tools/need actionlint)" && shellcheck="$$(tools/need shellcheck)" && \
		"$$actionlint" -shellcheck "$$shellcheck" -pyflakes '' examples/github/*.yml

clean:
	rm -rf bin dist cdk.out .demo .tools
