- id: patchgate
  name: patchgate
  description: Rejects a staged change that widens a workflow bundle
  entry: patchgate check --staged
  language: node
  # Only where something is staged. These are the names that every version takes: Debian 12's knows no others.
  stages: [commit, merge-commit, manual]
  # The config says which files are bundles, and a deleted or linked one counts too.
  pass_filenames: false
  always_run: true
