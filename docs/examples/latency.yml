# Copy it to .github/workflows/, and set the three values below.
name: Latency

on:
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    env:
      # Where you cloned ttft-tui from, as git+URL. End it in @COMMIT, so that the measure does not change.
      SOURCE: ${{ vars.TTFT_TUI_SOURCE }}
      TARGET: openai:gpt-6.1-terra
      BUDGET: chat
    steps:
      - name: Install
        run: pipx install "$SOURCE"

      - name: Measure
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
        run: ttft-tui "$TARGET" --budget "$BUDGET" -n 60 --max-cost 1 --no-text --no-ui -o run.parquet

      # It exits 3 if the check fails. It also runs after a failed measurement, to say what went wrong.
      - name: Check
        if: ${{ !cancelled() && hashFiles('run.parquet') != '' }}
        run: ttft-tui report run.parquet --check --title Latency --format md >> "$GITHUB_STEP_SUMMARY"

      - name: Keep the recording
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: latency
          path: run.parquet
