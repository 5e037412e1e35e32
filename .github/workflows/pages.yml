# Builds the book and publishes it. In the repository's settings, set Pages > Source to GitHub Actions.
name: Publish the book

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: pages

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      # The version counts the commits, so it needs the whole history.
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "3.11"
          cache: pip
      - run: echo "MACBOOK_DATA=$RUNNER_TEMP/data" >> "$GITHUB_ENV"
      - uses: actions/cache@v6
        with:
          path: ${{ env.MACBOOK_DATA }}
          key: data-${{ hashFiles('macbook/datasets/sources.toml') }}
      # With the data at hand, chapters 1 and 8 show real tasks.
      - run: make data
      - run: make book
      - uses: actions/upload-pages-artifact@v5
        with:
          path: _build/html
      - uses: actions/upload-artifact@v7
        with:
          name: colab-and-binder
          path: _build/colab-and-binder

  # A job of its own, so that the build never holds the right to push.
  colab-and-binder:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: colab-and-binder
      - name: Push the notebooks that the launch buttons open
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --initial-branch colab-and-binder
          git add .
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit --message "Notebooks of $GITHUB_SHA"
          git push --force "https://github.com/$GITHUB_REPOSITORY" colab-and-binder

  deploy:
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
