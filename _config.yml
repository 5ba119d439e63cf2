title: The Bandit Book
author: the Bandit Book contributors
copyright: "2027"
only_build_toc_files: true

# `bandit-book build` executes the chapters with papermill, and renders what they output.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

latex:
  latex_engine: xelatex
  use_jupyterbook_latex: false
  latex_documents:
    targetname: bandit-book.tex

html:
  extra_footer: Text and figures are under CC BY 4.0, and code under the MIT licence.
  home_page_in_navbar: true

sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own list, without sphinx_thebe, whose script fails on every page.
    # This list replaces `extra_extensions` too.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx.ext.intersphinx
      - sphinx_design
      - sphinx_book_theme
      - sphinx.ext.autodoc
      - bandit_book.api
      - bandit_book.search
    nb_render_markdown_format: myst
    nb_output_stderr: remove
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    myst_heading_anchors: 3
    default_role: code
    autodoc_member_order: bysource
    autodoc_typehints: none
    add_module_names: false
    toc_object_entries: false
    latex_toplevel_sectioning: chapter
    latex_use_xindy: false
    latex_elements:
      papersize: a4paper
      figure_align: H
      extraclassoptions: oneside
      fvset: '\fvset{fontsize=\scriptsize}'
      preamble: '\setcounter{tocdepth}{0}'
    # MathJax loads its own parts, so it is kept out of _static, where every script is loaded.
    html_extra_path: [_vendor]
    mathjax_path: ../mathjax/startup.js
    mathjax_options: {defer: defer}  # Until _static/formulas.js has configured it.
    myst_update_mathjax: false
    html_context: {default_mode: auto}  # The theme logs an error if it has none.
    html_title: The Bandit Book
    html_theme_options:
      # Without this the phone menu is dead and the search bar appears twice.
      navbar_persistent: []
      use_fullscreen_button: false
