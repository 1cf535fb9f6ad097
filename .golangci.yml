version: "2"
run:
  build-tags: [fleet, clients]
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, misspell, nilerr, unconvert, wastedassign]
  settings:
    misspell:
      ignore-rules: [cancelled]
    # The import rules of docs/architecture.md.
    depguard:
      rules:
        events:
          files: ["${base-path}/events/**", "!$test"]
          deny: [{pkg: muster/, desc: events imports nothing of ours}]
        pure:
          files: ["${base-path}/shared/lifecycle/**", "!$test"]
          list-mode: strict
          allow: [cmp, crypto/sha256, encoding/hex, encoding/json, errors, fmt, maps, slices, strconv, strings, time, muster/events, muster/shared/machine, muster/shared/protocol]
        machine:
          files: ["${base-path}/shared/machine/**", "!$test"]
          list-mode: strict
          allow: [bytes, cmp, compress/gzip, crypto/sha256, encoding/base64, encoding/json, fmt, io, maps, net/netip, reflect, slices, strconv, strings, unicode/utf8]
        shared:
          files: ["${base-path}/shared/**", "!$test"]
          deny:
            - {pkg: muster/functions, desc: shared imports only events}
            - {pkg: muster/agent, desc: shared imports only events}
            - {pkg: muster/cli, desc: shared imports only events}
            - {pkg: muster/infra, desc: shared imports only events}
        functions:
          files: ["${base-path}/functions/**", "!$test"]
          deny:
            - {pkg: muster/agent, desc: functions import only shared and events}
            - {pkg: muster/cli, desc: functions import only shared and events}
            - {pkg: muster/infra, desc: functions import only shared and events}
        agent:
          files: ["${base-path}/agent/**", "!$test"]
          list-mode: lax
          allow: [muster/agent, muster/shared/protocol]
          deny: [{pkg: muster/, desc: the agent imports only shared/protocol}]
        cli:
          files: ["${base-path}/cli/**", "!${base-path}/cli/internal/serve/**", "!$test"]
          deny:
            - {pkg: muster/functions, desc: only serve runs the handlers}
            - {pkg: muster/agent, desc: the CLI reaches agents through the API}
        infra:
          files: ["${base-path}/infra/**", "!$test"]
          list-mode: lax
          allow: [muster/infra, muster/events$, muster/shared/installation$, muster/shared/ports$, muster/shared/protocol$]
          deny:
            - {pkg: muster/, desc: infra imports only names and contracts}
            - {pkg: github.com/aws/aws-sdk-go-v2, desc: infra calls no AWS service}
        commands:
          files: ["${base-path}/cli/**", "${base-path}/agent/**", "!$test"]
          deny:
            - {pkg: muster/infra, desc: the commands link no CDK}
            - {pkg: github.com/aws/aws-cdk-go, desc: the commands link no CDK}
            - {pkg: muster/shared/aws, desc: "of the AWS SDK, the commands link only credentials and signing"}
            - {pkg: github.com/aws/aws-sdk-go-v2/service, desc: "of the AWS SDK, the commands link only credentials and signing"}
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
