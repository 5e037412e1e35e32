format: jb-book
root: chapters/index
parts:
  - caption: Merging answers and learning from them
    numbered: 1
    chapters:
      - file: chapters/01_noisy_answers
      - file: chapters/02_single_label_model
      - file: chapters/03_label_code
      - file: chapters/04_community_bcc
  - caption: Asking well
    numbered: 1
    chapters:
      - file: chapters/05_simulating_annotators
      - file: chapters/06_choosing_what_to_ask
  - caption: Reference
    chapters:
      - file: chapters/reference/notation
      - file: chapters/reference/commands
      - file: chapters/reference/formats
      - file: chapters/reference/datasets
      - file: chapters/reference/api
      - file: chapters/reference/performance
      - file: chapters/reference/departures
      - file: chapters/reference/teaching
      - file: chapters/reference/building
      - file: chapters/reference/bibliography
