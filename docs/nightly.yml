# A workflow for GitHub Actions that runs a plan each night. Copy it to .github/workflows.
on:
  schedule: [{ cron: "0 22 * * *" }]
permissions: { contents: write }
concurrency: pawl
jobs:
  plan:
    runs-on: ubuntu-latest
    steps:
      # The job's own token cannot push a change to .github/workflows. If tasks make one, give this step a token that can.
      - uses: actions/checkout@v4
        with: { fetch-depth: 0 }
      - uses: actions/setup-go@v5
        with: { go-version: "1.26" }
      - run: git clone "${{ vars.PAWL_REPOSITORY }}" "$RUNNER_TEMP/pawl" && make -C "$RUNNER_TEMP/pawl" install
      - run: npm install -g @anthropic-ai/claude-code
      - run: git config --global user.name pawl && git config --global user.email pawl@example.com
      - run: pawl sync
      # GitHub ends a job after six hours, so interrupt the run after five. --max-time would count all nights together.
      - run: exec timeout --foreground 5h pawl run --max-cost 20 --timeout 40m --max-wait 1h
        timeout-minutes: 315
        env: { ANTHROPIC_API_KEY: "${{ secrets.ANTHROPIC_API_KEY }}" }
      # If the run was killed, a run with no time saves what its sessions left, and starts none.
      - if: always()
        run: pawl sync || { pawl run --max-time 1ms || true; pawl sync; }
      - if: always()
        run: pawl report >>"$GITHUB_STEP_SUMMARY"
