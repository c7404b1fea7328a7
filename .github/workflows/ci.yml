name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - run: sudo apt-get update && sudo apt-get install --yes tmux ripgrep git-lfs zsh fish ntfs-3g
      # The runner's own Docker runs the end-to-end tests. It has cgroup v2, so the engines of the contract suite
      # cannot start here, and are listed as not run.
      - run: .ci/run
        env:
          PATCHLAB_TEST_EVERYTHING: "0"

  release:
    if: github.ref_type == 'tag'
    needs: test
    runs-on: ubuntu-latest
    timeout-minutes: 20
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v3
      - name: Check that the tag is the version in package.json
        run: test "$GITHUB_REF_NAME" = "v$(jq -r .version package.json)"
      - run: npm run release -- --url "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/download/v{version}"
      - run: gh release create "$GITHUB_REF_NAME" dist/release/* --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
