name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    uses: ./.github/workflows/build.yml

  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: binary-*
          merge-multiple: true
      - name: Check that the tag is the version
        run: |
          chmod +x unkind-linux-amd64
          diff <(./unkind-linux-amd64 --version) <(echo "unkind ${GITHUB_REF_NAME#v}")
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum unkind-linux-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" unkind-linux-* SHA256SUMS --repo "$GITHUB_REPOSITORY" --verify-tag --generate-notes
