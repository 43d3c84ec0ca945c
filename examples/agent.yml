# Hands a fix spec to a coding agent, and opens a draft pull request with what it wrote. Copy this to
# .github/workflows/agent.yml, put the agent's key in the secret AGENT_API_KEY, and set these repository variables:
#   REPOKEEPER_PACKAGE  where npm finds Repokeeper: git+https://github.com/OWNER/repokeeper.git#COMMIT
#   AGENT_COMMAND       a command that reads its task on stdin and edits the work tree
#   REPOKEEPER_BOT      if an App does the triage, its login, such as my-app[bot]
#
# The spec comes from a stranger's report. So a maintainer starts this, by adding the label `agent`, and the job
# that runs the agent cannot write to the repository. Read the pull request as you would a stranger's.
name: Coding agent

on:
  issues:
    types: [labeled]

permissions: {}

jobs:
  write-fix:
    if: github.event.label.name == 'agent' && contains(github.event.issue.labels.*.name, 'ready-for-code')
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read
      issues: read
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24

      - name: Read the spec
        run: |
          npm install --global --install-links "${PACKAGE:?Set the repository variable REPOKEEPER_PACKAGE}"
          repokeeper spec "$GITHUB_REPOSITORY#$NUMBER" --posted-by "$BOT" > "$RUNNER_TEMP/spec.md"
        env:
          PACKAGE: ${{ vars.REPOKEEPER_PACKAGE }}
          BOT: ${{ vars.REPOKEEPER_BOT || 'github-actions[bot]' }}
          NUMBER: ${{ github.event.issue.number }}
          GITHUB_TOKEN: ${{ github.token }}

      - name: Run the agent
        run: |
          bash -c "${AGENT_COMMAND:?Set the repository variable AGENT_COMMAND}" < "$RUNNER_TEMP/spec.md"
          git add --all
          git diff --cached --binary "$GITHUB_SHA" > "$RUNNER_TEMP/fix.patch"
        env:
          AGENT_COMMAND: ${{ vars.AGENT_COMMAND }}
          AGENT_API_KEY: ${{ secrets.AGENT_API_KEY }}

      - uses: actions/upload-artifact@v4
        with:
          name: fix
          path: ${{ runner.temp }}/fix.patch

  propose-fix:
    needs: write-fix
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: fix
          path: ${{ runner.temp }}

      - name: Open a draft pull request
        run: |
          git switch --create "agent/issue-$NUMBER-$GITHUB_RUN_ID"
          git apply --index "$RUNNER_TEMP/fix.patch"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' commit --message "Fix #$NUMBER"
          git push --set-upstream origin HEAD
          gh pr create --draft --title "Fix #$NUMBER" --body "Fixes #$NUMBER. A coding agent wrote this from the fix spec."
        env:
          NUMBER: ${{ github.event.issue.number }}
          GH_TOKEN: ${{ github.token }}
