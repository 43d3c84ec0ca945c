# Repokeeper with no server. Copy this to .github/workflows/repokeeper.yml, then set the repository variable
# REPOKEEPER_PACKAGE to git+https://<where Repokeeper's source is>.git#<commit>, and the secret GEMINI_API_KEY.
#
# pull_request_target gives a pull request from a fork a token that can write. That is safe only because nothing
# here checks out or runs the pull request: Repokeeper reads its commits as data. Never add a checkout step.
name: Repokeeper

on:
  issues:
    types: [opened, edited, reopened, labeled]
  issue_comment:
    types: [created]
  pull_request_target:
    types: [opened, reopened, ready_for_review, synchronize, edited]
  schedule:
    - cron: '43 3 * * *'

permissions: {}

jobs:
  repokeeper:
    # Of labels only a security label counts, of a pull request's edits only a new base, and of bots only their code.
    if: >-
      (github.event.action != 'labeled' || endsWith(github.event.label.name, 'security') || endsWith(github.event.label.name, 'vulnerability'))
      && (github.event.action != 'edited' || github.event.issue || github.event.changes.base)
      && (github.event.sender.type != 'Bot' || github.event.action == 'labeled' || github.event.pull_request || github.event.schedule)
    runs-on: ubuntu-latest
    timeout-minutes: 30
    # Runs share no store, so this takes the place of the lease on an item.
    concurrency:
      group: repokeeper-${{ github.event.issue.number || github.event.pull_request.number || 'daily' }}
    permissions:
      actions: read
      checks: write
      contents: read
      issues: write
      pull-requests: write
    steps:
      - uses: actions/setup-node@v4
        with:
          node-version: 24

      - name: Install
        run: npm install --global --install-links "${PACKAGE:?Set the repository variable REPOKEEPER_PACKAGE}"
        env:
          PACKAGE: ${{ vars.REPOKEEPER_PACKAGE }}

      # No run knows what the others have spent, so each gets a share, and those past the day's number get none.
      - name: Keep to the day's budget
        if: github.event_name != 'schedule'
        run: |
          workflow=$(basename "${GITHUB_WORKFLOW_REF%@*}")
          today="repos/$GITHUB_REPOSITORY/actions/workflows/$workflow/runs?created=$(date -u +%F)"
          runs=$(gh api "$today" --jq .total_count)
          skipped=$(gh api "$today&status=skipped" --jq .total_count)
          [ "$((runs - skipped))" -le "$RUNS_A_DAY" ] || DOLLARS_A_RUN=0
          echo "REPOKEEPER_DAILY_DOLLARS=$DOLLARS_A_RUN" >> "$GITHUB_ENV"
        env:
          GH_TOKEN: ${{ github.token }}
          RUNS_A_DAY: ${{ vars.REPOKEEPER_RUNS_A_DAY || 50 }}
          DOLLARS_A_RUN: ${{ vars.REPOKEEPER_DOLLARS_A_RUN || 1 }}

      - name: Work on the event
        if: github.event_name != 'schedule'
        run: repokeeper event --apply
        env:
          GITHUB_TOKEN: ${{ github.token }}
          GEMINI_API_KEY: ${{ secrets.GEMINI_API_KEY }}

      - name: Warn and close what was abandoned
        if: github.event_name == 'schedule'
        run: repokeeper stale "$GITHUB_REPOSITORY" --apply
        env:
          GITHUB_TOKEN: ${{ github.token }}
