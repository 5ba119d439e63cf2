name: Book

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: book-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
      # The book's links take the repository's address from GITHUB_REPOSITORY, which is set here.
      - run: bash .ci/run
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html

  newest-python:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.14"
          cache: pip
      - run: make test
      - uses: actions/download-artifact@v8
        with:
          name: github-pages
      - name: Verify figures that Python 3.11 made
        run: |
          mkdir -p _build/site && tar -xf artifact.tar -C _build/site
          .venv/bin/bandit-book verify _build/site/figures/ucb1-limit.csv
          .venv/bin/bandit-book verify _build/site/figures/lai-robbins-bernoulli.png

  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pipx install uv
      - run: make floors

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest]
    runs-on: ${{ matrix.system }}
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
          cache: pip
      - run: pip install -r requirements.txt
      - run: pip install --no-deps -e .
      - run: pytest bandit_lib bandit_engine tests/run/test_simulate.py tests/engine/test_own_policy.py tests/stochastic/test_index_policy.py
      - run: bandit-book plan --example boat
      - run: bandit-book plan boat.csv --report boat.html
      - run: bandit-book figure hoeffding-tails
      - run: bandit-book verify _build/figures/hoeffding-tails.svg

  deploy:
    if: github.ref == 'refs/heads/main' && github.event_name != 'pull_request'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
