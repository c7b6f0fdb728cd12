- id: purport-check
  name: purport check
  description: Validate the governed model, with the purport that is on the PATH.
  entry: purport check
  language: system
  pass_filenames: false
  # Deleting a type can break a reference, and pre-commit does not count deleted files.
  always_run: true
