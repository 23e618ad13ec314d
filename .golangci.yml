version: "2"
linters:
  default: standard
  enable:
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
  settings:
    depguard: # each group's doc.go says the same in words
      rules:
        sched:
          list-mode: strict
          files: ["**/internal/sched/**", "!**/internal/sched/shim/**", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/magpie/magpie/internal/sched
        shim:
          list-mode: strict
          files: ["**/internal/sched/shim/**", "!$test"]
          allow:
            - $gostd
            - github.com/magpie/magpie/internal/check/explore
            - github.com/magpie/magpie/internal/check/simulate
        executor:
          list-mode: strict
          files: ["**/internal/executor/**", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/magpie/magpie/internal/sched
            - github.com/magpie/magpie/internal/executor
        sort:
          list-mode: strict
          files: ["**/internal/sort/**", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/magpie/magpie/internal/sched
            - github.com/magpie/magpie/internal/sort
        library:
          list-mode: strict
          files: ["**/deque/**", "**/forkjoin/**", "**/runtime/**", "**/sizing/**", "!**/runtime/prom/**", "!$test"]
          allow:
            - $gostd
            - golang.org/x/sys
            - github.com/magpie/magpie/internal/sched
            - github.com/magpie/magpie/internal/executor
            - github.com/magpie/magpie/internal/sort
            - github.com/magpie/magpie/forkjoin
            - github.com/magpie/magpie/runtime
        cli:
          list-mode: lax
          files: ["**/internal/cli/**", "**/cmd/**", "!$test"]
          deny:
            - {pkg: github.com/magpie/magpie/internal/sched, desc: "see the doc.go of this group"}
            - {pkg: github.com/magpie/magpie/internal/executor, desc: "see the doc.go of this group"}
            - {pkg: github.com/magpie/magpie/internal/sort, desc: "see the doc.go of this group"}
            - {pkg: github.com/magpie/magpie/internal/check, desc: "see the doc.go of this group"}
        bench:
          list-mode: lax
          files: ["**/internal/bench/**", "!$test"]
          deny:
            - {pkg: github.com/magpie/magpie/internal/cli, desc: "see the doc.go of this group"}
            - {pkg: github.com/magpie/magpie/internal/check, desc: "see the doc.go of this group"}
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: var-naming
          arguments: [[], [], [{skip-package-name-checks: true}]]
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
