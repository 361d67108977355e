name: accel-doctor
on: [push, pull_request]

permissions:
  contents: read
  security-events: write

jobs:
  doctor:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - name: Install accel-doctor
        # The variable holds the address of a tarball from scripts/build-tarball.
        run: |
          mkdir "$RUNNER_TEMP/doctor"
          curl -fsSL "$TARBALL" | tar -xz -C "$RUNNER_TEMP/doctor" --strip-components 1
          echo "$RUNNER_TEMP/doctor/bin" >> "$GITHUB_PATH"
        env:
          TARBALL: ${{ vars.ACCEL_DOCTOR_TARBALL }}
      - name: Check before the build
        run: accel-doctor check . --output doctor.sarif --output doctor.md
      - name: Summarise
        if: ${{ !cancelled() }}
        run: cat doctor.md >> "$GITHUB_STEP_SUMMARY"
      - uses: github/codeql-action/upload-sarif@v3
        if: ${{ !cancelled() }}
        with:
          sarif_file: doctor.sarif
