# Copy to .github/workflows/. Set the repository variable SHMCHECK_REPOSITORY to the OWNER/NAME of the copy of
# shmcheck that you use.
name: shmcheck
on: [push, pull_request]
permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.SHMCHECK_REPOSITORY }}
          path: shmcheck-source
      - name: Install shmcheck
        run: shmcheck-source/dev install /usr/local
      - name: Build
        run: cmake -S . -B build && cmake --build build
      - name: Check
        run: ctest --test-dir build --output-on-failure --no-tests=error
      - name: Make a page of each trace
        if: failure()
        run: find build -path '*/shmcheck-out/*.json' -exec shmcheck render {} -o {}.html \;
      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: shmcheck
          path: |
            build/*.xml
            build/**/shmcheck-out/
