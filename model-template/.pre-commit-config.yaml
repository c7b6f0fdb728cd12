# After `pre-commit install`, a commit must pass `purport check`. purport must be on the PATH.
repos:
  - repo: local
    hooks:
      - id: purport-check
        name: purport check
        entry: purport check
        language: system
        pass_filenames: false
        # Deleting a type can break a reference, and pre-commit does not count deleted files.
        always_run: true
