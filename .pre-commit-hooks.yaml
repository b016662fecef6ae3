- id: patchgate
  name: patchgate
  description: Rejects a staged change that widens a workflow bundle
  entry: patchgate check --staged
  language: node
  # The config says which files are bundles, and a deleted or linked one counts too.
  pass_filenames: false
  always_run: true
