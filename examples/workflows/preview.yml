# Copy to .github/workflows/. Comments on each pull request with the plan for the prod stack.
name: Preview
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: preview-${{ github.ref }}
  cancel-in-progress: true
jobs:
  preview:
    # A pull request from a fork gets no secrets, so it can reach neither the stack nor the cluster.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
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
      # The action comes with the package, so the two are always of one version.
      - uses: ./node_modules/kubesteady
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        with:
          stack: prod
          # A reviewer lets a delete or a replacement through with the label allow-delete, which runs this job again.
          fail-on: ${{ !contains(github.event.pull_request.labels.*.name, 'allow-delete') && 'delete,replace' || '' }}
