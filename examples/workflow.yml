# pull_request_target can write, also for a fork. Never add a step that checks out or runs a pull request.
name: Repokeeper
run-name: ${{ github.event_name }} ${{ github.event.issue.number || github.event.pull_request.number }}
on:
  issue_comment: { types: [created, edited] }
  issues: { types: [edited, labeled, opened, reopened] }
  merge_group: { types: [checks_requested] }
  pull_request_review_comment: { types: [created] }
  pull_request_target: { types: [edited, opened, ready_for_review, reopened, synchronize] }
  schedule: [{ cron: '43 3 * * *' }]
  workflow_dispatch:
permissions: { actions: read, checks: write, contents: read, issues: write, pull-requests: write }
jobs:
  repokeeper:
    if: >-
      github.event.comment.user.type != 'Bot' &&
      (!github.event.label || endsWith(github.event.label.name, 'security') || endsWith(github.event.label.name, 'vulnerability'))
    concurrency: repokeeper-${{ github.event.issue.number || github.event.pull_request.number || github.event.merge_group.head_sha }}
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: OWNER/repokeeper@COMMIT
        with:
          gemini-api-key: ${{ secrets.GEMINI_API_KEY }}
