name: ptxbuild
description: Check that committed PTX is portable and matches its source, with findings as annotations and a summary

inputs:
  args:
    description: The command and its arguments, separated by white space
    default: check
  patch:
    description: With true, rebuild in place of `args`, and offer what changed as a patch in an artifact
    default: 'false'
  accept-changes:
    description: With true, the patch may change an interface, as `rebuild --accept-changes` does
    default: 'false'
  working-directory:
    description: The folder of kernels.toml, or one below it
    default: .

runs:
  using: composite
  steps:
    # The ref in `uses` is the version that runs.
    - id: source
      shell: bash
      env:
        REPOSITORY: ${{ github.server_url }}/${{ github.action_repository || github.repository }}
      run: |
        # A binary that is compiled here needs this C library. In a container, that is not the runner's.
        system=$(if [[ -r /etc/os-release ]]; then . /etc/os-release; echo "$ID$VERSION_ID"; fi)
        hash=$("$GITHUB_ACTION_PATH/packaging/run" --source)
        {
          echo "system=$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-self-hosted}-$system"
          echo "hash=$hash"
          echo "repository=$REPOSITORY"
        } >>"$GITHUB_OUTPUT"
        echo "PTXBUILD_HOME=${PTXBUILD_HOME:-$RUNNER_TEMP/ptxbuild/home}" >>"$GITHUB_ENV"
        echo "$RUNNER_TEMP/ptxbuild/bin" >>"$GITHUB_PATH"

    # Each cache is restored and saved apart, because a plain cache step saves nothing after a failed check.
    - id: binary
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/ptxbuild/bin
        key: ptxbuild-binary-${{ steps.source.outputs.system }}-${{ steps.source.outputs.hash }}

    - if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      env:
        PTXBUILD_REPOSITORY: ${{ steps.source.outputs.repository }}
        PTXBUILD_BIN: ${{ runner.temp }}/ptxbuild/bin
      run: |
        rm -rf "$PTXBUILD_BIN"
        "$GITHUB_ACTION_PATH/packaging/run" --version

    - if: steps.binary.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/ptxbuild/bin
        key: ${{ steps.binary.outputs.cache-primary-key }}

    # `check` needs neither. Toolkits are large and seldom change, so they have a key of their own.
    - id: toolkits
      if: inputs.args != 'check' || inputs.patch == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ env.PTXBUILD_HOME }}/toolkits
        key: ptxbuild-toolkits-${{ steps.source.outputs.system }}-
        restore-keys: ptxbuild-toolkits-${{ steps.source.outputs.system }}-

    - id: compiles
      if: inputs.args != 'check' || inputs.patch == 'true'
      uses: actions/cache/restore@v5
      with:
        path: ${{ env.PTXBUILD_HOME }}/cache
        key: ptxbuild-compiles-${{ steps.source.outputs.system }}-${{ github.job }}-
        restore-keys: ptxbuild-compiles-${{ steps.source.outputs.system }}-${{ github.job }}-

    - id: command
      if: inputs.patch != 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
      run: |
        set -f
        # shellcheck disable=SC2086 # split into words, but never run as code
        ptxbuild --format github $ARGS

    - id: patch
      if: inputs.patch == 'true'
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ACCEPT: ${{ inputs.accept-changes }}
      run: |
        options=()
        [[ $ACCEPT != true ]] || options+=(--accept-changes)
        "$GITHUB_ACTION_PATH/packaging/patch" "$RUNNER_TEMP/ptxbuild/ptxbuild.patch" "${options[@]}"

    - if: always() && steps.patch.outcome == 'failure'
      uses: actions/upload-artifact@v6
      with:
        name: ptxbuild-patch-${{ github.job }}-${{ strategy.job-index }}
        path: ${{ runner.temp }}/ptxbuild/ptxbuild.patch
        if-no-files-found: ignore

    # A key ends in a hash of the files' names, so only what has grown is saved again.
    - id: left
      if: always() && (inputs.args != 'check' || inputs.patch == 'true') && (steps.command.outcome != 'skipped' || steps.patch.outcome != 'skipped')
      shell: bash
      run: |
        for folder in toolkits cache; do
          names=$(cd "$PTXBUILD_HOME/$folder" && find . -type f | sort) || continue
          echo "$folder=$(cksum <<<"$names" | tr ' ' -)" >>"$GITHUB_OUTPUT"
        done

    - if: always() && steps.left.outputs.toolkits && !endsWith(steps.toolkits.outputs.cache-matched-key, steps.left.outputs.toolkits)
      uses: actions/cache/save@v5
      with:
        path: ${{ env.PTXBUILD_HOME }}/toolkits
        key: ${{ steps.toolkits.outputs.cache-primary-key }}${{ steps.left.outputs.toolkits }}

    - if: always() && steps.left.outputs.cache && !endsWith(steps.compiles.outputs.cache-matched-key, steps.left.outputs.cache)
      uses: actions/cache/save@v5
      with:
        path: ${{ env.PTXBUILD_HOME }}/cache
        key: ${{ steps.compiles.outputs.cache-primary-key }}${{ steps.left.outputs.cache }}
