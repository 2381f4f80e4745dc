site_name: snake-gymnasium
strict: true
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
theme:
  name: readthedocs
  highlightjs: false # it would be fetched from another site
extra_css: [site.css]
markdown_extensions:
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            heading_level: 3
            show_if_no_docstring: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
nav:
  - index.md
  - Games: [environments.md, grid.md, battle.md, arena.md, colony.md, pursuit.md]
  - Your own code: [writing-agents.md, extending.md, own-game.md]
  - Agents: [agents.md, classic-agents.md, planning.md, battle-search.md, window.md, notebooks.md]
  - Learning: [training.md, recipes.md, runs.md, bench.md, cookbook.md]
  - Classes and leagues: [teachers.md, tournaments.md, battle-bots.md, server.md]
  - Look up: [performance.md, reference.md]
