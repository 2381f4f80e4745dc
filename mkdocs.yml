site_name: snake-gymnasium
use_directory_urls: false # so that the built site also opens from a folder
docs_dir: build/manual # scripts/manual.py fills it
theme:
  font: false # it would be fetched from another site
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
extra_css: [site.css]
markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true }
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            heading_level: 3
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_if_no_docstring: true
            show_bases: false
            show_root_members_full_path: true
            show_root_toc_entry: false
            show_signature_annotations: true
            show_source: false
nav:
  - Begin: [index.md, first-lesson.md, from-a-tutorial.md]
  - Games: [environments.md, grid.md, battle.md, arena.md, colony.md, pursuit.md]
  - Your own code: [writing-agents.md, extending.md, own-game.md]
  - Agents: [agents.md, classic-agents.md, planning.md, battle-search.md, window.md, notebooks.md]
  - Learning: [training.md, recipes.md, runs.md, bench.md, cookbook.md]
  - Classes and leagues: [teachers.md, tournaments.md, battle-bots.md, server.md]
  - Look up: [performance.md, reference.md]
