name: ci

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  CARGO_INCREMENTAL: "0"
  CARGO_TERM_COLOR: always

jobs:
  linux:
    strategy:
      fail-fast: false
      matrix:
        stage: [lint, tests, package, wine]
    name: ${{ matrix.stage }}
    runs-on: ubuntu-latest
    # The Wine rig is made for Debian.
    container: rust:1-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Prepare
        run: |
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
          rustup target add x86_64-pc-windows-msvc
      - run: .ci/run ${{ matrix.stage }}

  # What Wine and a mock cannot show: real cmd, vswhere, vcvarsall and cl.exe.
  windows:
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-2022, windows-latest]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    defaults:
      run:
        shell: cmd
        working-directory: My Projects (x64)
    steps:
      - uses: actions/checkout@v5
        with:
          path: My Projects (x64)
          persist-credentials: false
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked --workspace
      - name: Check the PTX that Linux built, with no toolkit
        run: cargo run --quiet -- check
      - run: cargo run --quiet -- toolchain install
      - run: cargo run --quiet -- doctor
      - name: Rebuild from a plain cmd prompt
        run: native\build_ptx.cmd --force
      - name: Rebuild from PowerShell
        shell: pwsh
        run: cargo xtask rebuild-ptx --force
      - name: Rebuild from an x86 and from an x64 developer prompt
        shell: pwsh
        run: |
          $vswhere = "${env:ProgramFiles(x86)}\Microsoft Visual Studio\Installer\vswhere.exe"
          $env:VCVARSALL = & $vswhere -latest -products * -find VC\Auxiliary\Build\vcvarsall.bat
          foreach ($arch in 'x86', 'x64') {
            Set-Content "$env:RUNNER_TEMP\prompt.cmd" "call `"%VCVARSALL%`" $arch && target\debug\ptxbuild.exe rebuild --force"
            & "$env:RUNNER_TEMP\prompt.cmd"
            if ($LASTEXITCODE -ne 0) { exit $LASTEXITCODE }
          }
      - name: The PTX and the lock equal those from Linux
        run: git diff --exit-code -- native kernels.lock
