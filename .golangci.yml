version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errorlint, gocritic, misspell, modernize, nilerr, revive, unconvert, unparam, usetesting]
  exclusions:
    presets: [std-error-handling]
  settings:
    # Data flows one way: from git, through gatekeeper and analysis, to comment.
    depguard:
      rules:
        analysis:
          list-mode: lax
          files:
            - "${config-path}/analysis/**"
            - "!${config-path}/analysis/metric/metrictest/**"
            - "!$test"
          allow:
            - github.com/gatekeeper/gatekeeper/analysis/
          deny:
            - {pkg: github.com/gatekeeper/gatekeeper/, desc: analysis takes numbers and returns numbers}
            - {pkg: io/fs, desc: analysis reads no files}
            - {pkg: os, desc: analysis reads no files}
            - {pkg: syscall, desc: analysis reads no files}
            - {pkg: net, desc: analysis uses no network}
        report:
          list-mode: lax
          files:
            - "${config-path}/gatekeeper/report/**"
            - "!$test"
          deny:
            - {pkg: github.com/gatekeeper/gatekeeper/, desc: the result types have no dependencies}
        git:
          list-mode: lax
          files:
            - "${config-path}/gatekeeper/git/**"
            - "!$test"
          allow:
            - github.com/gatekeeper/gatekeeper/gatekeeper/git
          deny:
            - {pkg: github.com/gatekeeper/gatekeeper/, desc: git does not depend on gates}
        check:
          list-mode: lax
          files:
            - "${config-path}/gatekeeper/**"
            - "!${config-path}/gatekeeper/audit/**"
            - "!${config-path}/gatekeeper/ledger/**"
            - "!${config-path}/gatekeeper/diagnose/**"
            - "!${config-path}/gatekeeper/git/**"
            - "!$test"
          deny:
            - {pkg: github.com/gatekeeper/gatekeeper/gatekeeper/audit, desc: the check reads git through an interface and returns a report}
            - {pkg: github.com/gatekeeper/gatekeeper/gatekeeper/ledger, desc: the check reads git through an interface and returns a report}
            - {pkg: github.com/gatekeeper/gatekeeper/gatekeeper/diagnose, desc: the check reads git through an interface and returns a report}
            - {pkg: github.com/gatekeeper/gatekeeper/gatekeeper/git, desc: the check reads git through an interface and returns a report}
        inputs:
          list-mode: lax
          files:
            - "${config-path}/gatekeeper/*.go"
            - "${config-path}/gatekeeper/internal/**"
            - "${config-path}/gatekeeper/diagnose/**"
            - "!$test"
          deny:
            - {pkg: os, desc: inputs are opened through gatekeeper/source}
        library:
          list-mode: lax
          files:
            - "${config-path}/gatekeeper/**"
            - "!$test"
          deny:
            - {pkg: github.com/gatekeeper/gatekeeper/comment, desc: results are returned and not rendered}
            - {pkg: github.com/gatekeeper/gatekeeper/cmd, desc: results are returned and not published}
        rendering:
          list-mode: lax
          files:
            - "${config-path}/comment/**"
            - "!${config-path}/comment/html/htmltest/**"
            - "!$test"
          allow:
            - github.com/gatekeeper/gatekeeper/gatekeeper/report
          deny:
            - {pkg: github.com/gatekeeper/gatekeeper/analysis, desc: comment only renders a report}
            - {pkg: github.com/gatekeeper/gatekeeper/gatekeeper, desc: comment only renders a report}
            - {pkg: github.com/gatekeeper/gatekeeper/cmd, desc: comment only renders a report}
            - {pkg: os, desc: comment only renders a report}
        forge:
          list-mode: lax
          files:
            - "${config-path}/cmd/gatekeeper/internal/forge/**"
            - "!$test"
          allow:
            - github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge
            - github.com/gatekeeper/gatekeeper/gatekeeper/report
          deny:
            - {pkg: github.com/gatekeeper/gatekeeper/, desc: the forge does not depend on gates}
        bot:
          list-mode: lax
          files:
            - "${config-path}/cmd/gatekeeper/internal/bot/**"
            - "!${config-path}/cmd/gatekeeper/internal/bot/bottest/**"
            - "!$test"
          deny:
            - {pkg: github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/forge/github, desc: the bot uses the forge interfaces}
            - {pkg: github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/server, desc: the server calls the bot}
            - {pkg: github.com/gatekeeper/gatekeeper/cmd/gatekeeper/internal/cli, desc: the CLI calls the bot}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
