name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 20, package-manager-cache: false }
      - uses: mamba-org/setup-micromamba@v2
      - run: .ci/run

  # A job of its own, so that nothing that the tests leave behind is packed.
  pack:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with: { persist-credentials: false }
      - uses: actions/setup-node@v5
        with: { node-version: 24, package-manager-cache: false }
      - id: pack
        run: |
          version=$(node -p 'require("./package.json").version')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json has the version $version."
            exit 1
          fi
          # npm refuses provenance unless the package names the repository that built it.
          npm pkg set repository.type=git "repository.url=git+$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git"
          mkdir release
          npm pack --pack-destination release
          cd release
          sha256sum "idrecon-$version.tgz" > SHA256SUMS
      - uses: actions/upload-artifact@v4
        with: { name: release, path: release/, if-no-files-found: error }

  publish:
    needs: [test, pack]
    runs-on: ubuntu-latest
    environment: npm
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: release }
      # Node 24 comes with an npm that knows trusted publishing.
      - uses: actions/setup-node@v5
        with: { node-version: 24 }
      - run: |
          registry=$(npm config get registry)
          if [ -n "$NPM_TOKEN" ]; then npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"; fi
          npm publish ./idrecon-*.tgz --provenance --access public
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}

  # npm takes a version only once, so this must be able to run again alone.
  attach:
    needs: publish
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with: { name: release }
      - run: gh release create "$GITHUB_REF_NAME" ./idrecon-*.tgz SHA256SUMS --verify-tag --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
