# Both jobs stay idle until their variables are set; the model's README.md lists them.
name: purport

on:
  pull_request:
  schedule:
    - cron: "17 6 * * *"
  workflow_dispatch:

permissions:
  contents: read

env:
  # The folder that holds purport.yaml.
  PURPORT_DIR: .
  # Where pull requests from forks do not get your variables, write the value itself here.
  PURPORT_INSTALL: ${{ vars.PURPORT_INSTALL }}
  PURPORT_FAIL_ON: ${{ vars.PURPORT_FAIL_ON }}
  PURPORT_CACHE: /tmp/purport-cache

jobs:
  # No secret and no write access, so it is safe on a fork's code.
  review:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - if: env.PURPORT_INSTALL == ''
        run: echo "::notice title=purport::Nothing was reviewed, since PURPORT_INSTALL is not set."
      - if: env.PURPORT_INSTALL != ''
        uses: actions/checkout@v5
      - if: contains(env.PURPORT_INSTALL, 'cargo install')
        name: Name the build
        id: build
        run: echo "key=$(git hash-object --stdin <<<"$PURPORT_INSTALL")" >>"$GITHUB_OUTPUT"
      - if: contains(env.PURPORT_INSTALL, 'cargo install')
        uses: actions/cache@v5
        with:
          path: ${{ env.PURPORT_CACHE }}
          key: purport-${{ runner.os }}-${{ runner.arch }}-${{ steps.build.outputs.key }}
      # A review reads the scheduled job's index, and never saves one.
      - if: env.PURPORT_INSTALL != ''
        uses: actions/cache/restore@v5
        with:
          path: .git/purport/index
          key: purport-index--${{ github.run_id }}
          restore-keys: purport-index--
      - if: env.PURPORT_INSTALL != ''
        name: Review the proposal
        run: |
          bash "$PURPORT_DIR/ci/purport.sh" install
          bash "$PURPORT_DIR/ci/purport.sh" review "$GITHUB_BASE_REF"

  scheduled:
    if: github.event_name != 'pull_request' && vars.PURPORT_AWS_ROLE != '' && vars.PURPORT_AWS_REGION != ''
    runs-on: ubuntu-latest
    timeout-minutes: 60
    name: scheduled${{ matrix.environment && ' ' }}${{ matrix.environment }}
    strategy:
      fail-fast: false
      matrix:
        # One line for each environment, with the names of the variables that hold its role and what it skips.
        include:
          - {environment: "", role: PURPORT_AWS_ROLE, skip: PURPORT_SKIP_DATABASES}
          # - {environment: staging, role: PURPORT_STAGING_AWS_ROLE, skip: PURPORT_STAGING_SKIP_DATABASES}
    concurrency: purport-scheduled-${{ matrix.environment }}
    permissions:
      contents: write # the catalog branch and the proposal's
      pull-requests: write
      id-token: write # to assume the AWS role
    steps:
      - if: env.PURPORT_INSTALL == ''
        run: echo "::notice title=purport::Nothing was audited, since PURPORT_INSTALL is not set."
      - if: env.PURPORT_INSTALL != ''
        uses: actions/checkout@v5
      - if: contains(env.PURPORT_INSTALL, 'cargo install')
        name: Name the build
        id: build
        run: echo "key=$(git hash-object --stdin <<<"$PURPORT_INSTALL")" >>"$GITHUB_OUTPUT"
      - if: contains(env.PURPORT_INSTALL, 'cargo install')
        uses: actions/cache@v5
        with:
          path: ${{ env.PURPORT_CACHE }}
          key: purport-${{ runner.os }}-${{ runner.arch }}-${{ steps.build.outputs.key }}
      - if: env.PURPORT_INSTALL != ''
        name: Install purport
        run: bash "$PURPORT_DIR/ci/purport.sh" install
      - if: env.PURPORT_INSTALL != ''
        uses: actions/cache/restore@v5
        with:
          path: .git/purport/index
          key: purport-index-${{ matrix.environment }}-${{ github.run_id }}
          restore-keys: purport-index-${{ matrix.environment }}-
      - if: env.PURPORT_INSTALL != ''
        uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars[matrix.role] }}
          aws-region: ${{ vars.PURPORT_AWS_REGION }}
      - if: env.PURPORT_INSTALL != ''
        name: Export, import, prove, audit, notify and propose
        run: bash "$PURPORT_DIR/ci/purport.sh" scheduled
        env:
          GH_TOKEN: ${{ github.token }}
          PURPORT_ENV: ${{ matrix.environment }}
          PURPORT_BRANCH: ${{ vars.PURPORT_BRANCH }}
          PURPORT_SOURCE: ${{ vars.PURPORT_SOURCE }}
          PURPORT_SKIP_DATABASES: ${{ vars[matrix.skip] }}
          PURPORT_MAX_ITEMS: ${{ vars.PURPORT_MAX_ITEMS }}
          PURPORT_ATHENA_WORKGROUP: ${{ vars.PURPORT_ATHENA_WORKGROUP }}
          PURPORT_MAX_QUERIES: ${{ vars.PURPORT_MAX_QUERIES }}
          PURPORT_QUERY_SECONDS: ${{ vars.PURPORT_QUERY_SECONDS }}
          PURPORT_PARTITIONS: ${{ vars.PURPORT_PARTITIONS }}
          PURPORT_TRACE_WORKGROUPS: ${{ vars.PURPORT_TRACE_WORKGROUPS }}
          PURPORT_CATALOGS: ${{ vars.PURPORT_CATALOGS }}
          PURPORT_SHARED_DATABASES: ${{ vars.PURPORT_SHARED_DATABASES }}
          PURPORT_ALLOW_REMOVALS: ${{ vars.PURPORT_ALLOW_REMOVALS }}
          PURPORT_FAIL_ON_NEW_ONLY: ${{ vars.PURPORT_FAIL_ON_NEW_ONLY }}
          PURPORT_NOTIFY: ${{ vars.PURPORT_NOTIFY }}
          PURPORT_WEBHOOK: ${{ secrets.PURPORT_WEBHOOK }}
      # A failed audit has made an index too.
      - if: always() && env.PURPORT_INSTALL != ''
        uses: actions/cache/save@v5
        with:
          path: .git/purport/index
          key: purport-index-${{ matrix.environment }}-${{ github.run_id }}-${{ github.run_attempt }}
      - if: always() && env.PURPORT_INSTALL != ''
        uses: actions/upload-artifact@v6
        with:
          name: purport-digests${{ matrix.environment && '-' }}${{ matrix.environment }}
          path: purport-reports/digests
          if-no-files-found: ignore
