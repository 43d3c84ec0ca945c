name: Repokeeper
description: Triages issues, finds duplicates, reviews pull requests and closes what was abandoned
branding: { icon: inbox, color: green }

inputs:
  gemini-api-key:
    description: The model's key. Another provider, and every other setting, is set with `env`.
  github-token:
    description: The token that reads and writes.
    default: ${{ github.token }}
  dollars-a-run:
    description: What one run may spend on the model.
    default: '1'
  runs-a-day:
    description: How many runs of a UTC day may use the model. The daily run always may.
    default: '50'
  cache-secret:
    description: Encrypts the store in the cache. By default the model's key does, and with neither nothing is kept.

outputs:
  triage:
    description: The verdict on an issue, such as OK or NEEDS_INFO. Empty if this run gave none.
    value: ${{ steps.run.outputs.triage }}
  duplicates:
    description: How the closest match relates to the item, such as duplicate, or none.
    value: ${{ steps.run.outputs.duplicates }}
  review:
    description: The verdict on a pull request, such as REQUEST_CHANGES.
    value: ${{ steps.run.outputs.review }}
  changed:
    description: Whether anything was written to GitHub, as true or false.
    value: ${{ steps.run.outputs.changed }}
  dollars:
    description: What the model cost.
    value: ${{ steps.run.outputs.dollars }}

runs:
  using: composite
  steps:
    - uses: actions/setup-node@v6
      with:
        node-version: 24
        package-manager-cache: false

    # Node runs the TypeScript as it is. The packages are not cached: any job that can write a cache could replace them.
    - name: Install
      shell: bash
      working-directory: ${{ github.action_path }}
      run: npm ci --omit=dev --ignore-scripts --no-audit --no-fund

    - uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/repokeeper.cache
        key: repokeeper-store-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: repokeeper-store-

    # A fork's review events have no secrets and cannot write.
    - name: Run
      id: run
      if: ${{ !startsWith(github.event_name, 'pull_request_review') || github.event.pull_request.head.repo.full_name == github.repository }}
      shell: bash
      run: node "$GITHUB_ACTION_PATH/cli/main.ts" action
      env:
        GITHUB_TOKEN: ${{ inputs.github-token }}
        GEMINI_API_KEY: ${{ inputs.gemini-api-key || env.GEMINI_API_KEY }}
        REPOKEEPER_DAILY_DOLLARS: ${{ inputs.dollars-a-run || 1 }}
        REPOKEEPER_RUNS_A_DAY: ${{ inputs.runs-a-day || 50 }}
        REPOKEEPER_CACHE_SECRET: ${{ inputs.cache-secret }}
        REPOKEEPER_CACHE_FILE: ${{ runner.temp }}/repokeeper.cache
        REPOKEEPER_DATA_DIR: ${{ runner.temp }}/repokeeper

    # GitHub gives the events that a stranger can cause a read-only cache, so only the daily run saves.
    - uses: actions/cache/save@v5
      if: ${{ !cancelled() && steps.run.outputs.saved }}
      with:
        path: ${{ runner.temp }}/repokeeper.cache
        key: repokeeper-store-${{ github.run_id }}-${{ github.run_attempt }}
