# Copy to .github/workflows/, in place of preview.yml. A pull request gets its plan as a comment. Once it is merged, the
# deploy refuses any rollout, replacement or delete that this plan did not have.
# Require branches to be up to date before they are merged, or a plan misses what was merged after it.
name: Deploy
on:
  pull_request:
    branches: [main]
  push:
    branches: [main]
permissions:
  contents: read
jobs:
  preview:
    # A pull request from a fork gets no secrets, so it can reach neither the stack nor the cluster.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    permissions:
      contents: read
      pull-requests: write
    concurrency:
      group: preview-${{ github.ref }}
      cancel-in-progress: true
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: pulumi/actions@v6
      - run: npm ci
      - name: Write a read-only kubeconfig
        env:
          CONTENTS: ${{ secrets.KUBECONFIG_READ_ONLY }}
        run: mkdir -p ~/.kube && printf '%s' "$CONTENTS" > ~/.kube/config
      - uses: ./node_modules/kubesteady
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        with:
          stack: prod
          json-file: ${{ runner.temp }}/plan.json
      - uses: actions/upload-artifact@v4
        with:
          name: plan
          path: ${{ runner.temp }}/plan.json
          overwrite: true

  deploy:
    if: github.event_name == 'push'
    runs-on: ubuntu-latest
    environment: prod
    permissions:
      actions: read
      contents: read
      pull-requests: read
    concurrency: deploy-prod
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with: { node-version: 22 }
      - uses: pulumi/actions@v6
      - run: npm ci
      - name: Download the plan of the merged pull request's last commit
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          head=$(gh api "repos/$GITHUB_REPOSITORY/commits/$GITHUB_SHA/pulls" --jq 'map(select(.merged_at))[0].head.sha // empty')
          if [ -z "$head" ]; then echo "This commit came from no pull request, so it has no reviewed plan." >&2; exit 1; fi
          run=$(gh run list --workflow "$GITHUB_WORKFLOW" --event pull_request --commit "$head" --status success --json databaseId --jq '.[0].databaseId // empty')
          if [ -z "$run" ]; then echo "The pull request has no successful preview of $head." >&2; exit 1; fi
          gh run download "$run" --name plan --dir "$RUNNER_TEMP"
      - name: Write a kubeconfig that may deploy
        env:
          CONTENTS: ${{ secrets.KUBECONFIG_DEPLOY }}
        run: mkdir -p ~/.kube && printf '%s' "$CONTENTS" > ~/.kube/config
      # Leave out --skip-preview, so that every declared resource is compared with the plan before any is written.
      - run: pulumi up --stack prod --yes
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
          KUBESTEADY_APPROVED_PLAN: ${{ runner.temp }}/plan.json
