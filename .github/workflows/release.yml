# A tag such as v0.2.0 drafts a release with the packages. Started by hand, this only builds and tries them.
name: release

on:
  push:
    tags: ["v[0-9]*"]
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  wheel:
    strategy:
      matrix:
        runner: [ubuntu-latest, ubuntu-24.04-arm, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: cargo xtask package
      - uses: actions/upload-artifact@v6
        with:
          name: wheel-${{ matrix.runner }}
          path: target/dist/*.whl
          if-no-files-found: error

  pack:
    needs: wheel
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - uses: actions/download-artifact@v7
        with:
          path: target/dist
          merge-multiple: true
      - name: Pack
        run: |
          cargo xtask package --no-build
          packaging/run --source >target/dist/SOURCE
          tar -czf target/dist/ptxbuild-docs.tar.gz README.md LICENSE-* docs schemas share
          cd target/dist
          sha256sum -- * >../SHA256SUMS
          mv ../SHA256SUMS .
          version=$(./ptxbuild-linux-x64 --version)
          if [[ $GITHUB_REF_TYPE == tag && $version != "ptxbuild ${GITHUB_REF_NAME#v}" ]]; then
            echo "::error::the tag is $GITHUB_REF_NAME, but Cargo.toml says $version"
            exit 1
          fi
      - uses: actions/upload-artifact@v6
        with:
          name: packages
          path: target/dist/*

  try:
    needs: pack
    strategy:
      matrix:
        include:
          - { runner: ubuntu-latest, binary: ptxbuild-linux-x64 }
          - { runner: ubuntu-24.04-arm, binary: ptxbuild-linux-arm64 }
          - { runner: windows-latest, binary: ptxbuild-win-x64.exe }
    runs-on: ${{ matrix.runner }}
    env:
      BINARY: target/dist/${{ matrix.binary }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: 3.x
      - uses: actions/setup-dotnet@v5
        with:
          dotnet-version: 8.x
      - uses: actions/download-artifact@v7
        with:
          name: packages
          path: target/dist
      - name: The bare binary
        run: chmod +x "$BINARY" && "$BINARY" check
      - name: The wheel
        run: pip install --no-index --find-links target/dist ptxbuild && ptxbuild check
      - name: The tool
        run: |
          dotnet new nugetconfig
          dotnet nuget remove source nuget --configfile nuget.config
          dotnet nuget add source target/dist --configfile nuget.config
          dotnet tool install PtxBuild.Tool --tool-path target/tool
          target/tool/ptxbuild check
      - name: The package, passing and failing
        run: |
          dotnet build examples/msbuild --output target/example
          test -f target/example/ptx/scale.ptx
          echo "// edited" >>examples/gpu/scale.cu
          if dotnet build examples/msbuild >log; then exit 1; fi
          grep "scale.cu : error stale" log

  draft:
    if: github.ref_type == 'tag'
    needs: try
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v7
        with:
          name: packages
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
