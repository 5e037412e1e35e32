format: jb-book
root: chapters/index
parts:
  - caption: Reference
    chapters:
      - file: chapters/reference/notation
      - file: chapters/reference/api
      - file: chapters/reference/performance
      - file: chapters/reference/departures
      - file: chapters/reference/teaching
      - file: chapters/reference/building
      - file: chapters/reference/bibliography
