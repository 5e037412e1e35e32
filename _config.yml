title: Learning from Crowds
author: The macbook authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [.venv, _build, .pytest_cache, handouts, runs, "**.ipynb_checkpoints"]
bibtex_bibfiles: [chapters/references.bib]

execute:
  execute_notebooks: force
  timeout: 600
  stderr_output: error

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

sphinx:
  extra_extensions:
    - macbook.book.sphinx_extension
    - sphinx.ext.autodoc
    - sphinx.ext.napoleon
    - sphinx-mathjax-offline
  config:
    bibtex_reference_style: author_year
    html_css_files: [book.css]
    html_static_path: [chapters/_static]
    myst_heading_anchors: 3
    nb_code_prompt_hide: Hide the code
    nb_code_prompt_show: Show the code
    nb_execution_show_tb: true
    nb_merge_streams: true
    nb_render_markdown_format: myst
