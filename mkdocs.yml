site_name: kriglet
site_description: Regression on tables, with error bars that can be trusted and nothing to tune.
use_directory_urls: false
exclude_docs: "*.py"
theme:
  name: material
  font: false
  features: [content.code.copy, navigation.sections]
markdown_extensions: [pymdownx.highlight, pymdownx.superfences, tables]
hooks: [docs/mathml.py]
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options: {warn_missing_types: false, warn_unknown_params: false}
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            heading_level: 3
            members_order: source
            merge_init_into_class: true
            separate_signature: true
nav:
  - Start: index.md
  - Tutorials:
      - Price houses: tutorials/prices.md
      - A spreadsheet to a report: tutorials/spreadsheet.md
      - Forecast sales: tutorials/forecast.md
      - Map a pollutant: tutorials/map.md
      - Find the best conditions: tutorials/experiments.md
      - Stand in for a simulator: tutorials/simulator.md
  - Guide:
      - The library: guide.md
      - The command line: command-line.md
      - Files: files.md
      - Maps and GIS files: maps.md
      - Model files: model-files.md
      - A compact model: compact.md
      - Watching a model: watching.md
      - Dask clusters: cluster.md
      - Limits and troubleshooting: troubleshooting.md
  - Your own model:
      - Kernels: kernels.md
      - A kernel for trend and season: tutorials/trend-and-season.md
      - Choosing a tuning: tutorials/choosing-a-tuning.md
      - From scikit-learn: from-scikit-learn.md
  - Methods:
      - The default model: methods/default-model.md
      - Gaussian processes: methods/gaussian-process.md
      - Time and place: methods/time-and-place.md
      - Several responses: methods/several-responses.md
      - Suggesting experiments: methods/suggesting.md
      - Sobol indices: methods/sensitivity.md
      - Ridge plus neighbours: methods/ridge-neighbors.md
      - The two studies: studies.md
  - API: api.md
  - Benchmarks: benchmarks.md
  - Contributing: contributing.md
