site_name: daskgrn
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [tables, pymdownx.highlight, pymdownx.superfences]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: google
            show_root_heading: true
            show_source: false
            heading_level: 3
            members_order: source
nav:
  - Quick start: index.md
  - Tutorials:
      - tutorials/pbmc3k.md
      - tutorials/stem-cells.md
  - Using it:
      - inputs.md
      - infer.md
      - choosing.md
      - outputs.md
      - pictures.md
      - analysis.md
      - clusters.md
      - moving.md
      - limits.md
      - troubleshooting.md
  - Methods:
      - how-it-works.md
      - probabilities.md
      - direct.md
      - measures.md
      - simulate.md
      - evaluate.md
      - pidc-paper.md
      - performance.md
  - Reference:
      - api.md
      - store.md
      - developing.md
