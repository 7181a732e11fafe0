# Both always run: any header, or the removal of any file, can make PTX stale.
- id: ptxbuild-check
  name: ptxbuild check
  description: Committed PTX is portable and matches its source. Fetches the release's binary.
  language: script
  entry: packaging/run check
  pass_filenames: false
  always_run: true

- id: ptxbuild-check-system
  name: ptxbuild check (from PATH)
  description: The same, with the ptxbuild on PATH.
  language: system
  entry: ptxbuild check
  pass_filenames: false
  always_run: true
