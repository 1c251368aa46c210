# Copy to .github/workflows/. Fails when the cluster has drifted; the job summary says who changed what.
name: Drift
on:
  schedule:
    - cron: "17 * * * *"
  workflow_dispatch:
permissions:
  contents: read
jobs:
  drift:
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
      - uses: ./node_modules/kubesteady
        env:
          PULUMI_ACCESS_TOKEN: ${{ secrets.PULUMI_ACCESS_TOKEN }}
        with:
          command: drift
          stack: prod
          # Undeclared values are reported too. Without this line, they also fail the job.
          fail-on: drift
