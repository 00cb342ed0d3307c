# `./dev docs` builds this site. It needs no built library, and the site needs no network.
site_name: Corewise
site_description: NumPy's interface for stacks of small matrices, in C++ and Python
site_dir: build/site
use_directory_urls: false
strict: true
hooks: [tools/site_hooks.py]
watch: [README.md, CONTRIBUTING.md]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

# The source files that the pages link to.
not_in_nav: /repository/

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight, toc.follow]
  palette:
    primary: blue grey
    accent: deep orange

extra_css: [site.css]

plugins:
  - search:
      # So that `solve` finds `linalg.solve`, `linalg::solve` and `solve(a, b)`.
      separator: '[\s\-,:;.=()\[\]{}"/]+'

markdown_extensions:
  - tables
  - pymdownx.highlight:
      pygments_lang_class: true
  - pymdownx.superfences
  - toc:
      permalink: true
      # The same anchors as on GitHub.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Start:
      - Overview: index.md
      - Installing, speed and limits: repository/readme.md
      - Tutorial in Python: tutorial.md
      - Tutorial in C++: tutorial-cpp.md
      - examples.md
      - Choosing a library: choosing.md
  - Arrays:
      - start.md
      - numpy.md
      - gufuncs.md
      - linalg.md
      - fft.md
      - special.md
  - Your own functions:
      - functions.md
      - control.md
      - derivatives.md
      - optimize.md
      - kernels.md
  - Where it runs:
      - backends.md
      - disk.md
      - ecosystem.md
      - realtime.md
      - export.md
      - building.md
  - Look up:
      - reference.md
      - glossary.md
      - differences.md
      - performance.md
  - Working on Corewise:
      - repository/CONTRIBUTING.md
      - architecture.md
      - internals.md
      - extending.md
      - testing.md
