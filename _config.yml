title: Systematicity
author: the systematicity authors
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, logs, "**.ipynb_checkpoints"]
bibtex_bibfiles: [book/references.bib]

# `systematicity build` runs the chapters with papermill before Jupyter Book sees them.
execute:
  execute_notebooks: "off"
  stderr_output: remove

parse:
  myst_enable_extensions: [attrs_block, colon_fence, deflist, dollarmath]

launch_buttons:
  binderhub_url: ""
repository:
  url: ""

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own list also has sphinx_thebe, which puts a faulty script on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinxcontrib.bibtex
      - sphinx.ext.autodoc
      - sphinx-mathjax-offline
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    nb_render_markdown_format: myst
    nb_merge_streams: true
    bibtex_reference_style: author_year
    bibtex_default_style: plain
    bibtex_cite_id: cite-{key}
    myst_heading_anchors: 3
    autodoc_typehints: none
    autodoc_mock_imports: [torch, transformers]  # so that the API page builds without them
    default_role: literal
    copybutton_exclude: ".linenos, .gp, .go, .gt, .gr"  # an example is copied without prompts or output
    html_static_path: [book/_static]
    html_css_files: [book.css, takeaway.css]
    html_js_files: [book.js, takeaway.js]
    templates_path: [book/_templates]
    html_theme_options:
      article_header_end: [takeaway-buttons.html]
      navbar_persistent: []  # or the theme shows two search bars and a dead menu button
