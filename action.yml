name: kubesteady
description: Preview a Pulumi stack in a pull request comment, or check it for drift. Install Pulumi and the project's npm packages first.
branding: { icon: anchor, color: blue }
inputs:
  command:
    description: preview or drift
    default: preview
  stack:
    description: The Pulumi stack
    required: true
  working-directory:
    description: The folder of the Pulumi project, where kubesteady is installed
    default: .
  comment:
    description: "For preview: always, changes (open no comment for an empty plan) or never"
    default: always
  fail-on:
    description: "Any of drift,undeclared,unverified and, for preview, rollout,replace,delete"
    default: ""
  json-file:
    description: "For preview: where to save the plan as JSON, for KUBESTEADY_APPROVED_PLAN"
    default: ""
  install:
    description: "For preview of a Python, Go, .NET or YAML program: run `pulumi install` first, for its SDK and dependencies"
    default: "true"
  pr:
    description: The number of the pull request, if the event has none
    default: ""
  github-token:
    description: A token that may write pull request comments
    default: ${{ github.token }}
runs:
  using: composite
  steps:
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs reach the script through the environment only, so none can be read as shell code.
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_STACK: ${{ inputs.stack }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_JSON_FILE: ${{ inputs.json-file }}
        INPUT_INSTALL: ${{ inputs.install }}
        INPUT_PR: ${{ inputs.pr }}
      run: |
        args=("$INPUT_COMMAND" "--stack=$INPUT_STACK")
        case "$INPUT_COMMAND" in
          preview)
            if [ "$INPUT_INSTALL" = true ] && grep -qs kubesteady/plugin Pulumi.yaml Pulumi.yml; then pulumi install; fi
            if [ "$INPUT_COMMENT" != never ]; then args+=("--comment=$INPUT_COMMENT"); fi
            if [ -n "$INPUT_FAIL_ON" ]; then args+=("--fail-on=$INPUT_FAIL_ON"); fi
            if [ -n "$INPUT_JSON_FILE" ]; then args+=("--json-file=$INPUT_JSON_FILE"); fi
            if [ -n "$INPUT_PR" ]; then args+=("--pr=$INPUT_PR"); fi
            ;;
          drift)
            args+=(--suggest)
            for gate in drift undeclared unverified; do
              if [[ "$INPUT_FAIL_ON" == *"$gate"* ]]; then args+=("--fail-on=$gate"); fi
            done
            ;;
          *) echo "command must be preview or drift" >&2; exit 1 ;;
        esac
        npx --no -- kubesteady "${args[@]}"
