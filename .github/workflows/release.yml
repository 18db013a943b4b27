name: Release

on:
  push:
    branches: [main]

concurrency: release

permissions: {}

jobs:
  release:
    runs-on: ubuntu-latest
    permissions:
      contents: write # tags and the release branch
      pull-requests: write
      id-token: write # provenance
    env:
      TURBO_TELEMETRY_DISABLED: 1
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # to find each package's last release
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - run: npm ci
      - run: npm test
      # With changesets pending, this opens a pull request of the new versions. Once that is merged, it publishes.
      - uses: changesets/action@v1
        with:
          version: npm run release:version
          publish: .github/publish
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
          NPM_CONFIG_PROVENANCE: "true"
